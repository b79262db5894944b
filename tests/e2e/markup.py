"""An HTML file as a tree, read without running its scripts. Tags must be balanced."""
from html.parser import HTMLParser

VOID_TAGS = {"meta", "link", "input", "br"}


class Element:
    def __init__(self, tag, attributes):
        self.tag = tag
        self.attributes = dict(attributes)
        self.children = []

    def __getitem__(self, name):
        return self.attributes[name]

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def matches(self, selector):
        """A selector is tag, .class, tag.class or #id."""
        if selector.startswith("#"):
            return self.attributes.get("id") == selector[1:]
        tag, _, name = selector.partition(".")
        return tag in ("", self.tag) and (not name or name in self.attributes.get("class", "").split())

    def all(self, selectors):
        """The descendants that a path of selectors, separated by spaces, leads to."""
        found = [self]
        for selector in selectors.split():
            found = [inner for outer in found for inner in outer.walk() if inner.matches(selector)]
        return found

    def one(self, selectors):
        found, = self.all(selectors)
        return found

    def rows(self):
        """The texts of the cells of each table row within."""
        return [[cell.text for cell in row.children if isinstance(cell, Element)] for row in self.all("tr")]


class TreeBuilder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", [])]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, attrs)
        self.open[-1].children.append(element)
        if tag not in VOID_TAGS:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag, f"</{tag}> at {self.getpos()} closes another element"

    def handle_data(self, data):
        self.open[-1].children.append(data)


def read_html(path):
    builder = TreeBuilder()
    builder.feed(path.read_text(encoding="utf-8"))
    root, = builder.open
    return root


def number(text):
    """The number that a figure such as 1,234.5 or +2.7% starts with."""
    return float(text.split()[0].replace(",", "").replace("\u2212", "-").rstrip("%"))
