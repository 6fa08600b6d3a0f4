"""Makes small edits to YAML or JSON text, in the style of what surrounds them."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from agentwire_tui.configfile.editing.formatting import JsonFormatter, YamlFormatter, wants_lines
from agentwire_tui.configfile.editing.layout import MemberSpan, ValueSpan, json_layout, yaml_layout
from agentwire_tui.configfile.tree import spelling

KeyPath = Sequence[str | int]  # keys and indexes, from the top of the file

_BREAK = re.compile(r"\r\n?|\n")
_LINE_END = re.compile(r"[\r\n]|\Z")
_COMMA = re.compile(r"(?:\s|#[^\r\n]*)*+,")
_REST_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(?:#[^\r\n]*)?(?=[\r\n])")
_COLON = re.compile(r"[ \t]*:")
_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")


class NotEditable(Exception):
    """The value is not written at that place: an alias or a merge key stands for it."""


class EditableText:
    """A file's text. Each edit names its place by the keys and indexes that lead there."""

    def __init__(self, text: str, is_json: bool) -> None:
        self.text, self._is_json = text, is_json
        self._break = found[0] if (found := _BREAK.search(text)) else "\n"
        margin = re.search(r"^[ \t]+(?=[^\s#-])", text, re.MULTILINE)
        indent = margin[0] if margin else "  "
        self._yaml = YamlFormatter(indent)
        self._spell = JsonFormatter(indent, text.isascii() and "\\u" in text) if is_json else self._yaml

    def has(self, steps: KeyPath) -> bool:
        """Whether the place exists, with the last key in exactly this spelling."""
        _, member, missing = self._walk(steps)
        return not missing and member is not None and member.key == steps[-1]

    def put(self, steps: KeyPath, value: Any) -> None:
        """Replaces a value, or adds it with any maps that lead to it."""
        parent, member, missing = self._walk(steps)
        for step in reversed(missing[1:]):
            value = {step: value}
        if not missing:
            assert parent and member
            self._replace(parent, member, value)
        else:
            self._add(steps[: len(steps) - len(missing)], str(missing[0]), value)

    def add(self, steps: KeyPath, key: str, value: Any) -> None:
        """Adds a key that the map at `steps` does not have in this spelling."""
        if self._walk(steps)[2]:
            self.put(steps, {key: value})
        else:
            self._add(steps, key, value)

    def insert(self, steps: KeyPath, index: int, value: Any) -> None:
        parent, member = self._reach(steps)
        box = member.value
        if box.kind != "list":
            raise NotEditable
        if not box.members:
            self._replace(parent, member, [value])
        elif index == len(box.members):
            self._append(box, None, value)
        else:
            self._prepend(box, box.members[index], None, value)

    def rename(self, steps: KeyPath, key: str) -> None:
        member = self._reach(steps)[1]
        self._splice(member.start, member.key_end, self._spell.key(key))

    def remove(self, steps: KeyPath) -> None:
        """Removes a member, and any earlier copy of its key, which would otherwise take its place."""
        box, member = self._reach(steps)
        twins = sum(other.key == member.key for other in box.members) if member.key is not None else 1
        if len(box.members) == 1:
            self._empty(steps[:-1], box)
        elif box.flow:
            self._remove_from_flow(box, member)
        elif self._margin(member.start) is None:  # it shares its line with a dash
            self._splice(member.start, box.members[1].start, "")
        else:
            before = box.members[box.members.index(member) - 1]
            self._remove_lines(member, keep_break=before.value.ends_in_block_text)
        if twins > 1:
            self.remove(steps)

    @cached_property
    def _root(self) -> ValueSpan | None:
        return json_layout(self.text) if self._is_json else yaml_layout(self.text)

    def _walk(self, steps: KeyPath) -> tuple[ValueSpan | None, MemberSpan | None, KeyPath]:
        """Returns the last member on the way, the value that holds it, and the steps that are left."""
        parent, member, box = None, None, self._root
        for index, step in enumerate(steps):
            if box and box.kind == "alias":
                raise NotEditable
            if not (box and (found := _member(box, step))):
                return parent, member, steps[index:]
            parent, member, box = box, found, found.value
        return parent, member, ()

    def _reach(self, steps: KeyPath) -> tuple[ValueSpan, MemberSpan]:
        parent, member, missing = self._walk(steps)
        if missing or not (parent and member):
            raise NotEditable
        return parent, member

    def _add(self, steps: KeyPath, key: str, value: Any) -> None:
        parent, member, _ = self._walk(steps)
        box = member.value if member else self._root
        if box and box.kind == "alias":
            raise NotEditable
        if box and box.kind == "map" and box.members:
            self._append(box, key, value)
        elif parent and member:
            self._replace(parent, member, {key: value})
        else:
            self._begin(box, {key: value})

    def _begin(self, root: ValueSpan | None, value: dict[str, Any]) -> None:
        written = self._spell.spread(value, "") if self._is_json else "\n".join(self._yaml.members(value))
        if root and root.end > root.start:
            self._splice(root.start, root.end, written)
        else:
            end = len(self.text)
            self._splice(end, end, f"{written}\n" if self._line_start(end) == end else f"\n{written}")

    def _replace(self, parent: ValueSpan, member: MemberSpan, value: Any) -> None:
        old = member.value
        if parent.flow:
            spread = self._spans_lines(old if old.members else parent)
            margin = self._margin(member.start)
            written = self._spell.inline(value, old.style)
            if spread and margin is not None and isinstance(value, dict | list):
                written = self._spell.spread(value, margin)
            self._splice(old.start, old.end, (" " if old.start == old.end else "") + written)
            return
        colon = _COLON.match(self.text, member.key_end) if member.key is not None else None
        after_key = colon.end() if colon else member.key_end
        margin = " " * self._column(member.start) + self._yaml.indent
        in_lines = wants_lines(value) and not (old.flow and old.members)
        if not (in_lines or old.is_block or old.style in ("|", ">")):
            quote = old.style or ("'" if member.key == "pattern" else "")
            self._splice(
                old.start, old.end, (" " if old.start == old.end else "") + self._yaml.inline(value, quote)
            )
            return
        # A comment on the key's line stays there.
        on_one_line = not old.is_block and not self._spans_lines(old)
        key_line_end = self._line_end(after_key)
        comment = _COMMENT.search(self.text, old.end if on_one_line else after_key, key_line_end)
        head, lines = f" {self._yaml.inline(value)}", []
        if in_lines:
            head, lines = "", self._yaml.members(value)
        elif old.style == "|" and _suits_block_text(value):
            head, lines = " |" if value.endswith("\n") else " |-", value.splitlines()
        written = head + (comment[0] if comment else "") + "".join(f"\n{margin}{line}" for line in lines)
        self._splice(after_key, self._line_end(old.end), written)

    def _append(self, box: ValueSpan, key: str | None, value: Any) -> None:
        last = box.members[-1]
        end = last.value.end
        if box.flow:
            margin, rest = self._margin(last.start), _REST_OF_LINE.match(self.text, end)
            if margin is None or not rest:
                self._splice(end, end, f", {self._flow_member(key, value, None)}")
                return
            had_comma = bool(_COMMA.match(self.text, end))
            written = f"{'' if had_comma else ','}{rest[0]}\n{margin}{self._flow_member(key, value, margin)}"
            self._splice(end, rest.end(), f"{written}," if had_comma else written)
            return
        if end == len(self.text) and last.value.ends_in_block_text:  # a line break would join that text
            self._prepend(box, last, key, value)
            return
        margin = " " * self._column(last.start)
        # Comments that are indented further belong to the last member.
        deeper = re.compile(rf"(?:(?:\r\n?|\n){margin} +#[^\r\n]*)*").match(self.text, self._line_end(end))
        assert deeper
        above = _BREAK.split(self.text[: self._line_start(last.start)][-200:])
        spaced = len(box.members) > 1 and len(above) > 1 and not above[-2].strip()
        lines = self._block_member(last, key, value)
        self._splice(
            deeper.end(),
            deeper.end(),
            ("\n" if spaced else "") + "".join(f"\n{margin}{line}" for line in lines),
        )

    def _prepend(self, box: ValueSpan, member: MemberSpan, key: str | None, value: Any) -> None:
        if box.flow:
            margin = self._margin(member.start)
            written = self._flow_member(key, value, margin) + (", " if margin is None else f",\n{margin}")
        else:
            margin = " " * self._column(member.start)
            written = "".join(f"{line}\n{margin}" for line in self._block_member(member, key, value))
        self._splice(member.start, member.start, written)

    def _flow_member(self, key: str | None, value: Any, margin: str | None) -> str:
        if margin is None or not isinstance(value, dict | list):
            return self._spell.inline(value) if key is None else self._spell.pair(key, value)
        return ("" if key is None else f"{self._spell.key(key)}: ") + self._spell.spread(value, margin)

    def _block_member(self, neighbour: MemberSpan, key: str | None, value: Any) -> list[str]:
        model = neighbour.value
        flat = isinstance(value, dict) and not any(map(wants_lines, value.values()))
        if flat and model.kind == "map" and model.flow and model.members:
            return [f"- {self._yaml.inline(value)}" if key is None else self._yaml.pair(key, value)]
        return self._yaml.block(key, value)

    def _empty(self, steps: KeyPath, box: ValueSpan) -> None:
        if box.flow:
            self._splice(box.start + 1, box.end - 1, "")
            return
        holder = self._reach(steps)[1]
        brackets = "{}" if box.kind == "map" else "[]"
        if holder.key is None:
            self._splice(box.start, box.end, brackets)
            return
        self._remove_lines(box.members[0], keep_break=False)
        colon = self.text.index(":", holder.key_end) + 1
        self._splice(colon, colon, f" {brackets}")

    def _remove_from_flow(self, box: ValueSpan, member: MemberSpan) -> None:
        index, end = box.members.index(member), member.value.end
        comma = _COMMA.match(self.text, end)
        if self._margin(member.start) is not None and _REST_OF_LINE.match(self.text, end):
            self._remove_lines(member, keep_break=True)
            if not comma and (before := _COMMA.match(self.text, box.members[index - 1].value.end)):
                self._splice(before.end() - 1, before.end(), "")
        elif index and self._margin(member.start) is None:
            self._splice(box.members[index - 1].value.end, end, "")
        else:
            end = comma.end() if comma else end
            self._splice(member.start, end + 1 if self.text.startswith(" ", end) else end, "")

    def _remove_lines(self, member: MemberSpan, keep_break: bool) -> None:
        start, end = self._line_start(member.start), self._line_end(member.value.end)
        if following := _BREAK.match(self.text, end):
            end = following.end()
        elif not keep_break:
            start = len(self.text[:start].removesuffix("\n").removesuffix("\r"))
        self._splice(start, end, "")

    def _splice(self, start: int, end: int, written: str) -> None:
        self.text = self.text[:start] + written.replace("\n", self._break) + self.text[end:]
        vars(self).pop("_root", None)

    def _line_start(self, index: int) -> int:
        return max(self.text.rfind("\n", 0, index), self.text.rfind("\r", 0, index)) + 1

    def _line_end(self, index: int) -> int:
        found = _LINE_END.search(self.text, index)
        assert found
        return found.start()

    def _column(self, index: int) -> int:
        return index - self._line_start(index)

    def _margin(self, index: int) -> str | None:
        """Returns the indent before `index`, or None unless that begins its line."""
        before = self.text[self._line_start(index) : index]
        return None if before.strip() else before

    def _spans_lines(self, box: ValueSpan) -> bool:
        return self._line_end(box.start) < box.end


def _member(box: ValueSpan, step: str | int) -> MemberSpan | None:
    if isinstance(step, int):
        return box.members[step] if box.kind == "list" and step < len(box.members) else None
    same = [member for member in box.members if member.key == step]
    same = same or [member for member in box.members if member.key and spelling(member.key) == step]
    return same[-1] if same else None


def _suits_block_text(value: Any) -> bool:
    if not isinstance(value, str) or "\n" not in value or value[0].isspace():
        return False
    return all(line.isprintable() and line.strip() for line in value.removesuffix("\n").split("\n"))
