"""Draws groups of ratios as a bar chart in SVG."""

from html import escape

LABEL_WIDTH, BAR_WIDTH, VALUE_WIDTH, ROW_HEIGHT, MARGIN = 170, 460, 60, 20, 12
OURS, THEIRS = "#1f6feb", "#9aa4b1"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 14:.0f}" {style}>{escape(words)}</text>'


def draw(title: str, groups: dict[str, dict[str, float]], ours: str) -> str:
    """Each group has its own scale. Bars whose names start with `ours` stand out."""
    bold = 'font-weight="bold"'
    parts, y = [text(MARGIN, MARGIN, title, bold)], MARGIN + ROW_HEIGHT // 2
    for heading, ratios in groups.items():
        y += ROW_HEIGHT
        parts.append(text(MARGIN, y, heading, bold))
        for name, ratio in ratios.items():
            y += ROW_HEIGHT
            length = BAR_WIDTH * ratio / max(ratios.values())
            colour = OURS if name.startswith(ours) else THEIRS
            parts += [
                text(LABEL_WIDTH - 8, y, name, 'text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y + 3}" width="{length:.0f}" height="14" fill="{colour}"/>',
                text(LABEL_WIDTH + length + 6, y, f"{ratio:.2f}x"),
            ]
        y += ROW_HEIGHT // 2
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + VALUE_WIDTH}" height="{y + ROW_HEIGHT + MARGIN}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
