"""Turn the plain Markdown of a notebook into the site's roles and directives."""

import re

LINK = r"\[([^\[\]]+)\]\((?:\.\./)*book/{page}\.md#([\w-]+)\)"
CITATION = re.compile(LINK.format(page="references"))
TERM = re.compile(LINK.format(page="glossary"))
CALLOUT = re.compile(r"^> \*\*(.+?)\.?\*\*((?:.*\n>)*.*)", re.MULTILINE)
ANSWER = re.compile(r"<details>(<summary>.+</summary>\s+\*\*(Right|No)\.\*\*)")


def directive(name: str, argument: str, body: str = "", /, **options: object) -> str:
    settings = "".join(f":{key.rstrip('_')}: {value}\n" for key, value in options.items())
    content = f"\n{body.strip()}\n" if body else ""
    return f"`````{{{name}}} {argument}\n{settings}{content}`````"


def to_myst(text: str) -> str:
    text = CITATION.sub(_cite, text)
    text = TERM.sub(lambda link: f"{{term}}`{link[1]} <{link[2].replace('-', ' ')}>`", text)
    text = ANSWER.sub(lambda a: f'<details class="answer {a[2].lower()}">{a[1]}', text)
    return CALLOUT.sub(_callout, text)


def _cite(link: re.Match[str]) -> str:
    """'Hardt et al. (2016)' is part of a sentence; 'Hardt et al., 2016' stands in brackets."""
    role = "cite:t" if link[1].endswith(")") else "cite:alp"
    return f"{{{role}}}`{link[2]}`"


def _callout(quote: re.Match[str]) -> str:
    body = re.sub(r"^> ?", "", quote[2], flags=re.MULTILINE)
    return directive("admonition", quote[1], body, class_="note")
