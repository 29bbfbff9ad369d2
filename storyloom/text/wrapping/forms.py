"""The common forms of wrapping in a page's text, in Chinese and in English."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from storyloom.text.scripts import fold

# The agencies whose datelines are credits, by each way of writing them.
AGENCIES = {
    written: names.split(",")[0]
    for names in (
        *("中央社", "法新社", "路透社,路透", "美联社", "新华社", "中新社,中新网", "彭博社,彭博"),
        *("共同社", "韩联社", "德新社", "塔斯社", "中通社", "财联社"),
        *("Reuters", "Associated Press,AP", "AFP,Agence France-Presse", "UPI", "Bloomberg"),
        *("Xinhua", "dpa", "PTI", "ANI", "IANS", "AAP", "CNN", "Kyodo", "Yonhap", "TASS"),
        *("The Canadian Press", "PA Media", "Bernama", "JTA"),
    )
    for written in names.split(",")
}
_AGENCY = "|".join(sorted(AGENCIES, key=len, reverse=True))
AGENCY = re.compile(rf"(?<![A-Za-z])(?:{_AGENCY})(?![A-Za-z])")


class AnyOf:
    """A pattern that is compiled at its first use. Every command imports these, and few use all."""

    def __init__(self, *forms: str) -> None:
        self._source = "|".join(f"(?:{form})" for form in forms)

    @cached_property
    def match(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self._source).match

    @cached_property
    def search(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self._source).search


class Forms(NamedTuple):
    """Each pattern gets one line, as `prepare` leaves it. Elsewhere than in a dateline, a
    named group is a credit.
    """

    prepare: Callable[[str], str]
    #: Opens the news. A named group, such as a place, stays searchable unless an agency filed.
    dateline: AnyOf
    #: The whole line is a byline, a credit, a notice or a button.
    furniture: AnyOf
    #: Ends a line of news.
    sign_off: AnyOf
    #: Opens a caption or a pointer to another page.
    aside_start: AnyOf
    #: Ends a caption.
    photo_credit: AnyOf
    #: A caption, as group 1, and its credit, with the news behind them on the same line.
    run_in_caption: AnyOf
    #: The longest line without a full stop that is still a heading or a name.
    longest_heading: int
    longest_caption: int


# Chinese is folded first: simplified, in lower case, and with ASCII brackets, commas and colons.
_HAN = "[\u4e00-\u9fff]"
_INSIDE = "[^()【】]"
_STAFF = (
    "责任编辑|流程编辑|值班编辑|执行编辑|责编|网编|编辑|编译|翻译|译者|审校|审核|核稿|校对|发稿|撰文|作者"
    "|监制|统筹|主编|摄影|实习生|通讯员|记者"
)
_PHOTO = "照片|资料照|档案照|资料图|示意图|图片|截图|图取自|图/|图:|提供|供图|摄"
_CHINESE_DAY = r"\d{1,2}月\d{1,2}日"

CHINESE = Forms(
    prepare=fold,
    dateline=AnyOf(
        rf"[(【](?:{_INSIDE}{{0,50}}(?:日电|专电|[社合]电|讯|报[道导]|编译|中文网)"
        rf"|{_INSIDE}{{0,12}}(?:记者|通讯员|文/){_INSIDE}{{2,40}})[)】]",
        rf"{_HAN}{{2,4}}(?=\({_INSIDE}{{0,50}}\d日专?电\))",
        rf"路透[\w/ ]{{0,24}}?{_CHINESE_DAY} ?[-–—]+",
        rf"{_HAN}{{1,5}}[社网报]{_HAN}{{0,10}}{_CHINESE_DAY}(?:电|讯|消息)(?:[ ,:]|(?=\()|(?<=电))"
        "(?![力视话影子动池信网商台])",
        rf"{_HAN}{{1,8}}[报网闻]快?讯(?:[ ,:]|(?=\())",
        rf"(?:[^。]{{2,60}}?\d{{4}}年{_CHINESE_DAY})?(?P<place>{_HAN}{{2,12}})——(?=[^—]{{20}})",
    ),
    furniture=AnyOf(
        r"[(【]?(?:本文|文章|稿件)?(?:(?:来源|源自)[:|丨 ]+|转载?自[: ]*)"
        r"(?P<source>[^。,:()【】]{2,20})[)】]?$",
        rf"[(【]?(?:{_STAFF}|文|图)(?: ?[:/|丨]| )[^。,?!“「]{{2,70}}$",
        rf"[(【]?{_HAN}{{2,10}}记者 ?[\w、 ]{{2,20}}(?:(?:{_STAFF}):[^。,]{{2,40}}|报[道导]|(?<= )"
        rf"{_HAN}{{2,3}})[)】]?$",
        r"(?:©|copyright |版权所有|免责声明|版权声明|发布于:|the post .* appeared ).{0,300}$",
        r"\(?(?:欢迎|请)?(?:点击(?:查看|此处|这里|进入)|订阅《|扫码关注|本文来自|更多精彩).{0,80}$",
        r".{0,60}未经(?:授权|许可),?(?:不得|请勿|禁止|严禁)转载.{0,60}$",
        r"(?:广告|订阅|关闭|看更多|分享|举报/反馈|\(完\)|\W*end|\W)\W*$",
    ),
    sign_off=AnyOf(
        rf"\((?:{_HAN}{{0,6}}(?:{_STAFF}))[:/ ]{_INSIDE}{{2,40}}\)\d{{0,7}}$",
        r"\((?:转载自|来源:)(?P<source>[^()。,]{2,20})\)$",
        r'(?<=[。”"])\((?P<outlet>[^()。,、 ]{1,10}(?:新闻|[社网报]|客户端))\)$',
        rf'(?<=[。”"]) ?(?:(?:{_STAFF}):[^。,]{{2,30}}|举报/反馈)$',
        r"\(完\)$",
    ),
    aside_start=AnyOf(
        r"(?:资料图片?|资料照片?|档案照片?|视频截图|图片来源|图说|原标题|延伸阅读|相关阅读|相关报[道导]):",
        r"图为",
    ),
    photo_credit=AnyOf(
        rf"\({_INSIDE}{{0,30}}(?:{_PHOTO}){_INSIDE}{{0,24}}\)(?:{_HAN}{{2,6}}记者.{{2,30}})?$",
        rf"(?:\((?:{_AGENCY})|(?<=。)\(\d{{4}}年|(?<=。) \(\d{{4}}年){_INSIDE}{{0,16}}\)$",
        rf"(?<=。){_HAN}{{2,6}}记者{_HAN}{{2,8}} ?(?:摄|传真)[\s\d年月日]*$",
        r"reuters/.{2,60}$",
    ),
    run_in_caption=AnyOf(
        rf"([^。]{{4,110}}。)\((?![\d一二三四五六七八九十]+\)){_INSIDE}{{2,16}}\)(?=[^。,].{{15}})"
    ),
    longest_heading=70,
    longest_caption=200,
)

_NAME = r"[A-Z][\w.'’-]+(?: (?:[A-Z][\w.'’-]*|de|van|von|al)){1,3}"
_PLACE = r"[A-Z][A-Z.'’-]{2,}(?:[ /][A-Z.'’-]{2,}){0,4}(?:, [A-Z][\w.]{1,14}(?: [A-Z][\w.]+)?)?"
_ANY_PLACE = r"[A-Z][\w.'’-]+(?:,? ?[ /][A-Z][\w.'’-]+){0,4}"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DASH = r" ?(?:[–—―]|--|-(?= )|(?<= )-)+"
_STATION = r"[A-Z][A-Z\d]{1,}[\w./ -]{0,16}"
_PICTURES = rf"{_AGENCY}|REUTERS|Getty|Images|Photo|EPA|Shutterstock|Flickr|Wikimedia|Pool"
_PHOTO_AGENCY = "(?:AP(?: Photo| Images)?|AFP|Getty(?: Images)?|Reuters|REUTERS)"
_NOT_PLACES = "UPDATE|BREAKING|WATCH|EXCLUSIVE|NOTE|WARNING|COVID|RELATED|READ|VIDEO|FILE|PHOTO"

ENGLISH = Forms(
    prepare=str,
    dateline=AnyOf(
        rf"(?:(?P<place>{_ANY_PLACE})(?: \[[\w ]{{2,20}}\])?,? ?)?"
        rf"(?:{_MONTH} \d{{1,2}},? (?:\d{{4}} )?)?"
        rf"\((?:(?:{_AGENCY})(?: Business)?\)(?:{_DASH}|:| ?(?=[A-Z\"“]))|{_STATION}\){_DASH})",
        rf"(?!{_NOT_PLACES})(?P<town>{_PLACE})(?:, {_MONTH} \d{{1,2}})?{_DASH}(?= ?[A-Z\d\"“‘'])",
        # Text that lost its line breaks: whatever stood above the time of publication.
        r"(?P<above>[^.!?]{0,200}? 20\d\d[,;]? \d\d?[:.]\d\d(?: ?[AaPp][Mm])?"
        r"(?: [A-Z]{1,3}T| UTC)?) (?![AP]M\b|[A-Z]{1,3}T\b)(?=[A-Z])",
        # A second dash in the sentence would make this "Jo Park — Halden's mayor — said".
        r"(?!File )(?P<city>[A-Z][a-z]+(?:,? [A-Z][\w.]+){0,2}) [–—-]+ (?=[A-Z][^–—-]{60})",
    ),
    furniture=AnyOf(
        rf"(?:By|BY|Written by) {_NAME}(?:(?:,| and| AND| &|, and| \|) {_NAME}){{0,4}}"
        r"(?:(?:,| \|| -) [A-Z][\w.-]*(?: [A-Z][\w.-]*){0,4})?$",
        r"\(?(?:(?:Additional r|R)eporting by|Writing by|Editing by|Contributing:|— ?With assist)"
        r".{0,300}$",
        r"[^.]{0,150} contributed (?:to this (?:report|story|article)|reporting)\b.{0,80}$",
        r"\(?(?:© ?(?:Copyright )?|Copyright:? (?:© ?|\(c\) )?)\d{4}.{0,250}$|©.{0,50}$",
        r"\W?(?:Updated|UPDATED|Published|Posted|Last updated):?(?: at| on| On)? "
        rf"(?:\d|{_MONTH} \d)[\w:,./ ]{{0,30}}$",
        r"This article is more than \d.{0,20}$",
        r"The post .{0,250} appeared (?:first )?on .{2,60}$",
        r"(?:Please enable Java|Read or Share|LISTEN TO ARTICLE|SHARE THIS).{0,200}$",
        r"(?i:advertisement|ad|read more|share(?: this)?|print|email|comments|loading|close"
        r"|story continue[sd] below|slideshow \(.{1,12}\)|)\W*$",
    ),
    sign_off=AnyOf(
        r"(?<=[.!?\"”] )\(?(?:Republished|Reprinted) (?:with permission )?from (?:the )?"
        r"(?P<source>[A-Z][\w&'’ -]{1,40})\.?\)?$",
        r"\((?:Additional r|R)eporting by [^()]{3,200}\)$",
        rf"[–—-] ?(?<=[.\"”] [–—-] )(?:{_AGENCY})$",
    ),
    aside_start=AnyOf(
        r"(?:FILE|File)(?: PHOTO)? ?[-–—:]",
        r"Photo illustration by ",
        r"(?:Photo|PHOTO|Image|Photograph|Caption|Credit)(?: credit| caption)?:",
        r"(?:Enlarge this image|Image (?:copyright|caption|source))\b",
        r"(?i:related(?: \w+)?|read (?:more|also|next)|also read|see also|watch|more):",
        r"Editor['’]s [Nn]ote|This (?:story|article|post) (?:has been|was) (?:updated|corrected)",
        r"Sign up (?:for|to) (?:our|the|[A-Z])|Subscribe (?:to|now)|Click here",
        r"Follow .{2,50} on (?:Twitter|Facebook|X\b)",
    ),
    photo_credit=AnyOf(
        rf"\((?:[^()]{{0,80}}(?:/ ?|via )(?:{_PICTURES})"
        r"|(?:AP )?(?:Photo|Image|Credit|Screenshot)\b|Getty)[^()]{0,80}\)(?: More)?$",
        r"(?:REUTERS/|AP Photo/|Photograph: |Photo by )[^.]{2,60}$",
        rf"(?:/|via |\| | (?<=[.)] )(?:AP, )?){_PHOTO_AGENCY}(?: hide caption)?$",
        r"Getty Images$",
    ),
    run_in_caption=AnyOf(
        r"(?=[^(|/]*[(|/])(.{0,400}?)(?:\((?:AP Photo|Photo:|Photo by)[^()]{2,80}\) ?(?=[A-Z])"
        rf"|(?:\| [^|/]{{4,60}}|^{_NAME})(?:(?:/| via ){_PHOTO_AGENCY})+ (?!Photo|Images))"
        r"(?=.{40})"
    ),
    longest_heading=160,
    longest_caption=600,
)
