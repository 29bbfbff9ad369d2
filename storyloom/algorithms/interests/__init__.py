"""The three methods of Xuan, Luo, Lu and Zhang (2017) for mining websites' interests."""
