"""Lists the SQL texts that a Jinja template can give, one for each path through its branches."""

from bisect import bisect_right
from collections import ChainMap, deque
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import dataclass, field
from functools import cache

from jinja2 import Environment, TemplateSyntaxError, nodes

from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import Reason, placeholder
from hexdlt.sources.hex.jinja_values import MAX_TEXT, Evaluator, Names, Value

EXHAUSTIVE_PATHS = 64
"""Up to this many paths, every combination of branches is followed. Beyond it, each branch is taken at least once."""
MAX_PATHS = 512
MAX_STEPS = 500_000

Choice = tuple[str, bool]
"""A condition that only a run can settle, and whether a path takes it as true."""


@dataclass(slots=True)
class Path:
    """The SQL that one path through a template gives, with a map back to the template's lines."""

    text: str = ""
    parts: set[int] = field(default_factory=set)
    """The `id()` of each template node that contributed text."""
    starts: list[int] = field(default_factory=list)
    """The lines of `text` at which a new piece of the template begins."""
    shifts: list[int] = field(default_factory=list)
    """For each of `starts`, the offset from a line of `text` to the same line of the template."""
    choices: dict[str, bool] = field(default_factory=dict)
    """The conditions that lead to this path."""
    bound: list[tuple[str, object]] = field(default_factory=list)
    """The expression and the value of each parameter that Hex binds, if its value or its default is known."""

    def template_line(self, line: int) -> int:
        piece = bisect_right(self.starts, line)
        return line + self.shifts[piece - 1] if piece else line


def paths_through(source: str, outside: Callable[[str], Value]) -> list[Path]:
    """Returns the SQL for each path through a template. `outside` gives the value of a notebook variable.

    `SELECT {% if x %}a{% else %}b{% endif %}` gives `SELECT a` and `SELECT b`, unless `x` is a known constant.
    """
    if "{{" not in source and "{%" not in source and "{#" not in source:
        return [Path(source)]
    try:
        template = _environment().parse(source)
    except TemplateSyntaxError as error:
        raise SourceError(Code.PARSE_ERROR, f"The Jinja does not parse: {error.message}", error.lineno) from None
    printed = _printed(template, source)
    paths: list[Path] = []
    planned: set[Choice] = set()
    pending: deque[dict[str, bool]] = deque([{}])
    steps = 0
    while pending:
        forced = pending.popleft()
        walk = _Walk(forced, outside, printed, steps)
        paths.append(walk.run(template))
        steps = walk.steps
        taken = list(walk.choices.items())
        planned.update(taken)
        for depth in range(len(forced), len(taken)):
            condition, way = taken[depth]
            if len(paths) + len(pending) < EXHAUSTIVE_PATHS or (condition, not way) not in planned:
                planned.add((condition, not way))
                pending.append(dict(taken[:depth]) | {condition: not way})
        if len(paths) + len(pending) > MAX_PATHS:
            raise SourceError(Code.TOO_LARGE, f"The Jinja has more than {MAX_PATHS} branches. Split the cell.")
    return paths


@cache
def _environment() -> Environment:
    return Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], keep_trailing_newline=True)


def _printed(template: nodes.Template, source: str) -> dict[int, str]:
    """Returns the text of each `{{ expression }}` by the `id()` of its node. Jinja's tree does not keep it."""
    texts: list[str] = []
    is_inside = False
    for _, kind, text in _environment().lex(source):
        if kind in ("variable_begin", "variable_end"):
            is_inside = kind == "variable_begin"
            texts += [""] * is_inside
        elif is_inside:
            texts[-1] += " " if kind == "whitespace" else text
    parts = [part for output in template.find_all(nodes.Output) for part in output.nodes]
    expressions = [id(part) for part in parts if not isinstance(part, nodes.TemplateData)]
    # `{% print x %}` gives an expression without braces.
    return dict(zip(expressions, map(str.strip, texts), strict=True)) if len(expressions) == len(texts) else {}


class _LoopExitError(Exception):
    def __init__(self, leaves_loop: bool) -> None:
        self.leaves_loop = leaves_loop


class _Walk:
    """Follows one path. An undecided condition is true unless `forced` says otherwise, and is the same each time."""

    def __init__(
        self, forced: dict[str, bool], outside: Callable[[str], Value], printed: dict[int, str], steps: int
    ) -> None:
        self._printed = printed
        self.choices: dict[str, bool] = {}
        self.steps = steps
        self._forced = forced
        self._evaluator = Evaluator(self._decide, self._expand_macro, outside)
        self._equal_to: dict[str, object] = {}
        self._macros: dict[str, nodes.Macro] = {}
        self._pieces: list[tuple[str, int]] = []
        self._parts: set[int] = set()
        self._bound: list[tuple[str, object]] = []
        self._size = 0

    def run(self, template: nodes.Template) -> Path:
        try:
            self._block(template.body, ChainMap())
        except _LoopExitError:
            raise SourceError(Code.PARSE_ERROR, "The Jinja has a break or continue outside a loop.") from None
        path, line = Path("".join(text for text, _ in self._pieces), self._parts, [], [], self.choices, self._bound), 1
        for text, template_line in self._pieces:
            path.starts.append(line + text.startswith("\n"))
            path.shifts.append(template_line - line)
            line += text.count("\n")
        return path

    def _block(self, body: Iterable[nodes.Node], names: ChainMap[str, Value]) -> None:
        self._step()
        for node in body:
            match node:
                case nodes.Output():
                    for part in node.nodes:
                        self._emit(part.data if isinstance(part, nodes.TemplateData) else self._text(part, names), part)
                case nodes.If():
                    taken = next((branch for branch in (node, *node.elif_) if self._decide(branch.test, names)), None)
                    self._block(taken.body if taken else node.else_, names)
                case nodes.For():
                    self._loop(node, names)
                case nodes.Assign():
                    _bind(node.target, self._evaluator.value(node.node, names), names)
                case nodes.AssignBlock():
                    _bind(node.target, self._captured(node.body, names), names)
                case nodes.With():
                    inner = names.new_child()
                    for target, value in zip(node.targets, node.values, strict=True):
                        _bind(target, self._evaluator.value(value, names), inner)
                    self._block(node.body, inner)
                case nodes.Macro():
                    self._macros[node.name] = node
                case nodes.Break() | nodes.Continue():
                    raise _LoopExitError(isinstance(node, nodes.Break))
                case nodes.ExprStmt():
                    self._forget_changed(node, names)
                case _:
                    self._emit(placeholder(Reason.COMPUTED, f"a Jinja {type(node).__name__.lower()} tag"), node)

    def _text(self, node: nodes.Node, names: ChainMap[str, Value]) -> str:
        value = self._evaluator.value(node, names)
        if value.raw:
            return str(value.content)
        printed = self._printed.get(id(node), "a Jinja expression")
        if value.known:
            self._bound.append((printed, value.content))
        return placeholder(Reason.BOUND, printed)

    def _emit(self, text: str, node: nodes.Node) -> None:
        self._step()
        self._size += len(text)
        if self._size > MAX_TEXT:
            raise SourceError(Code.TOO_LARGE, f"The Jinja gives more than {MAX_TEXT:,} characters of SQL.", node.lineno)
        if text.strip():
            self._parts.add(id(node))
        self._pieces.append((text, node.lineno))

    def _step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise SourceError(Code.TOO_LARGE, f"The Jinja takes more than {MAX_STEPS:,} steps. Split the cell.")

    def _loop(self, node: nodes.For, names: ChainMap[str, Value]) -> None:
        iterable = self._evaluator.value(node.iter, names)
        if (
            iterable.known
            and isinstance(iterable.content, list | tuple | dict)
            and (iterable.content or iterable.fixed)
        ):
            items = [Value(item, fixed=iterable.fixed) for item in iterable.content]
        else:
            # The items are not known, so one pass stands for any number of them.
            items = [
                iterable._replace(raw=False)
                if not iterable.known
                else Value.unknown(Reason.NO_DEFAULT, "a loop's list")
            ]
        scopes = []
        for item in items:
            _bind(node.target, item, inner := names.new_child())
            if node.test is None or self._decide(node.test, inner):
                scopes.append(inner)
        for index, inner in enumerate(scopes):
            count = len(scopes)
            position = {"index0": index, "index": index + 1, "revindex": count - index, "length": count}
            inner["loop"] = Value(position | {"first": index == 0, "last": index == count - 1})
            try:
                self._block(node.body, inner)
            except _LoopExitError as exit_:
                if exit_.leaves_loop:
                    break
        if not scopes or (node.else_ and not iterable.fixed and self._choose(f"empty {node.iter!r}")):
            self._block(node.else_, names)

    def _captured(self, body: list[nodes.Node], names: ChainMap[str, Value]) -> Value:
        outer, self._pieces = self._pieces, []
        try:
            self._block(body, names.new_child())
            return Value("".join(text for text, _ in self._pieces), raw=True)
        finally:
            self._pieces = outer

    def _expand_macro(self, call: nodes.Call, names: Names) -> Value | None:
        macro = self._macros.get(call.node.name) if isinstance(call.node, nodes.Name) else None
        if macro is None:
            return None
        parameters = [parameter.name for parameter in macro.args]
        given = dict(zip(parameters[::-1], macro.defaults[::-1], strict=False))
        given |= dict(zip(parameters, call.args, strict=False)) | {
            keyword.key: keyword.value for keyword in call.kwargs
        }
        arguments = {name: self._evaluator.value(value, names) for name, value in given.items()}
        return self._captured(macro.body, ChainMap(arguments, dict(names)))

    def _forget_changed(self, statement: nodes.ExprStmt, names: ChainMap[str, Value]) -> None:
        """Marks the lists and dicts in a statement such as `{% do columns.append(x) %}` as unknown from here on."""
        for name in statement.find_all(nodes.Name):
            for level in names.maps:
                if name.name in level and isinstance(level[name.name].content, list | dict):
                    level[name.name] = Value.unknown(Reason.COMPUTED, name.name)

    def _decide(self, test: nodes.Node, names: Names) -> bool:
        match test:
            case nodes.Not():
                return not self._decide(test.node, names)
            case nodes.And():
                return self._decide(test.left, names) and self._decide(test.right, names)
            case nodes.Or():
                return self._decide(test.left, names) or self._decide(test.right, names)
            case nodes.Compare(ops=[nodes.Operand(op="ne") as operand]):
                return not self._decide(nodes.Compare(test.expr, [nodes.Operand("eq", operand.expr)]), names)
        value = self._evaluator.value(test, names)
        if value.known and value.fixed:
            return bool(value.content)
        if isinstance(test, nodes.Compare) and [operand.op for operand in test.ops] == ["eq"]:
            other = self._evaluator.value(test.ops[0].expr, names)
            if other.known and other.fixed:
                return self._equals(_identity(test.expr, names), other.content)
        return self._choose(_identity(test, names))

    def _equals(self, subject: str, constant: object) -> bool:
        """Decides `subject == constant`. Once a path assumes `x == 'a'`, it takes `x == 'b'` as false."""
        if subject not in self._equal_to and self._choose(f"{subject} == {constant!r}"):
            self._equal_to[subject] = constant
        return subject in self._equal_to and self._equal_to[subject] == constant

    def _choose(self, condition: str) -> bool:
        return self.choices.setdefault(condition, self._forced.get(condition, True))


def _identity(test: nodes.Node, names: Names) -> str:
    """Returns a key that is equal for the same condition: its syntax, and the values of its template variables."""
    used = [test] if isinstance(test, nodes.Name) else test.find_all(nodes.Name)
    return repr((test, [names[name.name].content for name in used if name.name in names]))


def _bind(target: nodes.Node, value: Value, names: MutableMapping[str, Value]) -> None:
    if isinstance(target, nodes.Name):
        names[target.name] = value
    elif isinstance(target, nodes.Tuple):
        fits = value.known and isinstance(value.content, list | tuple) and len(value.content) == len(target.items)
        for position, item in enumerate(target.items):
            unknown = value if not value.known else Value.unknown(Reason.COMPUTED, "a Jinja expression")
            _bind(item, value._replace(content=value.content[position]) if fits else unknown, names)
