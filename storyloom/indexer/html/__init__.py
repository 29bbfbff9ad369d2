"""The article in a web page. No rule here is about one site."""
