"""Says which of a program's string literals are secrets, by what each is assigned, keyed or passed to.

    connect(**{"token": "x"})                  # a secret
    df.rename(columns={"token": "session"})    # a column, because of where it goes

Variables, keys and parameters share one space of *labels*, with no scopes. That is enough to follow a literal from
where it is written to where it is used.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hexdlt.masking.python_strings import Cell, Literal
from hexdlt.text.secrets import is_random_key, is_secret_name, is_type_name

_TAKE_COLUMNS = frozenset(
    "agg aggregate alias astype cast col column drop drop_duplicates dropDuplicates dropna eval expect expect_all "
    "expect_all_or_drop expect_all_or_fail expect_or_drop expect_or_fail explode expr filter groupBy groupby join "
    "melt merge orderBy partitionBy pivot pivot_table query rename select selectExpr set_index sort sort_values "
    "StructField toDF unpivot whenMatchedUpdate whenNotMatchedInsert where withColumn withColumnRenamed withColumns "
    "withColumnsRenamed".split()
)
_TAKE_A_NAME_FIRST = re.compile(
    r"table|view|materialized_view|create_\w+|sql|load|csv|json|parquet|orc|schema|read|read_\w+|readStream|"
    r"saveAsTable|toTable|createOrReplaceTempView|forName|forPath|dataframe"
)
_NAMING_KEYWORDS = frozenset("by index keys name names on path sequence_by source subset target usecols".split())
_NAMING_LABEL = re.compile(
    r"(?i)(?:^|_)(?:col|column|dtype|field|schema|table|topic|path|rule)s?(?:_|$)|renam|alias|subscribe"
)
_LOGIN_KEY = re.compile(r"(?i)user|login|host|url|uri|server|account|client.?id|endpoint")
_TAKE_PAIRS = frozenset(
    "add_header combobox conf config dropdown get getArgument getOrElse getenv option pop put putenv set setConf "
    "setProperty set_option setdefault text".split()
)
_HAVE_DEFAULTS = frozenset({"get", "getenv", "getArgument", "getOrElse", "pop"})
_PASS_ON = frozenset(
    "b64decode b64encode bytes dedent dict fromhex lit list quote quote_plus SecretStr set sorted str tuple zip".split()
)
_TEXT_METHODS = frozenset(
    "copy decode encode format get items join keys lower replace split strip upper values".split()
)
_SECRET_POSITIONS = {
    **dict.fromkeys("AzureKeyCredential AzureSasCredential Fernet password set_password set_token token".split(), 0),
    **dict.fromkeys("AzureNamedKeyCredential BasicAuth HTTPBasicAuth HTTPDigestAuth basic_auth login".split(), 1),
    "ClientSecretCredential": 2,
}
_TAKE_KEY_COLUMN = frozenset({"aes_encrypt", "aes_decrypt", "try_aes_decrypt"})
_BEFORE_A_VALUE = re.compile(r"""[=:?@'"]\s*$""")
_NAME = re.compile(r"[A-Za-z_][\w .-]{0,63}")
_RANDOM_WORD = re.compile(r"\b(?=\w*\d)(?:(?=\w*[a-z])(?=\w*[A-Z])|[A-Za-z0-9]{16})")


def looks_like_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None and _RANDOM_WORD.search(text) is None


class _Expression(NamedTuple):
    cell: Cell
    node: ast.AST


class _Binding(NamedTuple):
    value: _Expression
    is_variable: bool


class Flow:
    def __init__(self, cells: Sequence[Cell], named_variables: Iterable[str]) -> None:
        """`named_variables` are those that something outside the cells uses as a name."""
        self._bindings: dict[str, list[_Binding]] = {}
        self._column_roots: list[_Expression] = []
        self._name_roots = [_Expression(cell, ast.Name(name)) for name in named_variables for cell in cells[:1]]
        self._secret_roots: list[tuple[_Expression, str, bool]] = []
        """Each with its label, and whether that is a variable's."""
        nodes = [(cell, node) for cell in cells for one in cell.statements for node in ast.walk(one)]
        self._parameters = {
            node.name: [one.arg for one in (*node.args.posonlyargs, *node.args.args) if one.arg != "self"]
            for _, node in nodes
            if isinstance(node, ast.FunctionDef) and hasattr(node, "args")
            # What a UDF is given are columns.
            if not any("udf" in ast.unparse(one) for one in node.decorator_list)
        }
        self.docstrings = {
            one for cell, node in nodes if isinstance(node, ast.Expr) for one in cell.literals_of(node.value)
        }
        self.additions = [(cell, node) for cell, node in nodes if isinstance(node, ast.BinOp)]
        for cell, node in nodes:
            self._visit(cell, node)
        self._columns = self._named(self._column_roots)
        self.named = self._columns | self._named(self._name_roots)
        """The literals that end up as names, paths or SQL."""

    def secrets(self, more: Iterable[tuple[Cell, ast.AST]]) -> set[Literal]:
        """`more` are expressions that fill a secret's place in a text."""
        found: set[Literal] = set()
        followed: set[str] = set()
        pending = [*self._secret_roots, *((_Expression(*one), "password", True) for one in more)]
        while pending:
            (cell, root), label, is_variable = pending.pop()
            for node in _values(cell, root) if is_secret_name(label) else [root]:
                if isinstance(node, ast.Name) and is_secret_name(label) and node.id not in followed:
                    followed.add(node.id)
                    pending += ((one.value, label, True) for one in self._bindings.get(node.id, ()) if one.is_variable)
                found.update(one for one in cell.literals_of(node) if self._is_secret(one, label, is_variable))
        return found

    def _is_secret(self, literal: Literal, label: str, is_variable: bool) -> bool:
        if not is_secret_name(label):
            return is_random_key(label, literal.body) and literal not in self.named
        is_name = literal in self.named and (
            looks_like_name(literal.body) or (literal in self._columns and not is_variable)
        )
        return not (is_name or (is_type_name(literal.body) and not is_variable))

    def _visit(self, cell: Cell, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(cell, target, value)
            case ast.AnnAssign(target, _, value) | ast.AugAssign(target, _, value) | ast.NamedExpr(target, value) if (
                value
            ):
                self._assign(cell, target, value)
            case ast.For(target, items) | ast.comprehension(target, items):
                for name in (one.id for one in ast.walk(target) if isinstance(one, ast.Name)):
                    self._bindings.setdefault(name, []).append(_Binding(_Expression(cell, items), True))
            case ast.FunctionDef(name, _, body):
                for value in (one.value for one in body if isinstance(one, ast.Return) and one.value):
                    self._bind(cell, name, value, is_variable=True)
            case ast.arguments(only, plain, _, named, named_defaults, _, defaults):
                pairs = (
                    *zip([*only, *plain][::-1], defaults[::-1], strict=False),
                    *zip(named, named_defaults, strict=True),
                )
                for parameter, default in pairs:
                    self._bind(cell, parameter.arg, default, is_variable=True)
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    self._bind(cell, _key_text(cell, key), value)
            case ast.List(items):
                for pair in (one.elts for one in items if isinstance(one, ast.Tuple) and len(one.elts) == 2):
                    if not looks_like_name(_key_text(cell, pair[1])):
                        self._bind(cell, _key_text(cell, pair[0]), pair[1])
            case ast.Compare(left, [ast.Lt()], [ast.UnaryOp(ast.USub(), value)]):
                # R's assignment.
                self._assign(cell, left, value)
            case ast.Compare(left, _, [right]):
                if looks_like_name(_key_text(cell, right)):
                    # `if auth == "oauth"` chooses a branch.
                    self._name_roots.append(_Expression(cell, left))
                elif isinstance(left, ast.Name):
                    self._bind(cell, left.id, right)
            case ast.Subscript(_, key):
                self._column_roots.append(_Expression(cell, key))
            case ast.Call():
                self._call(cell, node)

    def _assign(self, cell: Cell, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Tuple(targets) | ast.List(targets), ast.Tuple(values) | ast.List(values):
                for pair in zip(targets, values, strict=False):
                    self._assign(cell, *pair)
            case ast.Name(name) | ast.Attribute(_, name), _:
                self._bind(cell, name, value, is_variable=True)
            case ast.Subscript(holder, key), _:
                self._bind(cell, _key_text(cell, key), value)
                if isinstance(holder, ast.Name) and cell.literals_of(value):
                    self._bindings.setdefault(holder.id, []).append(_Binding(_Expression(cell, value), False))

    def _call(self, cell: Cell, call: ast.Call) -> None:
        name, arguments = _callee(call), call.args
        for keyword in call.keywords:
            self._bind(cell, keyword.arg or "", keyword.value, is_variable=name in self._parameters)
            if keyword.arg in _NAMING_KEYWORDS:
                self._name_roots.append(_Expression(cell, keyword.value))
        for parameter, value in zip(self._parameters.get(name, ()), arguments, strict=False):
            self._bind(cell, parameter, value, is_variable=True)
        if name in _TAKE_COLUMNS:
            self._column_roots += (
                _Expression(cell, one) for one in (*arguments, *(one.value for one in call.keywords))
            )
        elif arguments and _TAKE_A_NAME_FIRST.fullmatch(name):
            self._name_roots.append(_Expression(cell, arguments[0]))
        elif name in _TAKE_PAIRS and arguments:
            for value in (
                *arguments[1:2],
                *(one.value for one in call.keywords if one.arg in ("default", "defaultValue", "value")),
            ):
                self._bind(cell, _key_text(cell, arguments[0]), value)
        elif name in _SECRET_POSITIONS and not (name in ("password", "token") and isinstance(call.func, ast.Name)):
            # `builder.token("x")` sets one. A bare `token("x")` is more likely a function of a column.
            self._secret_roots += (
                (_Expression(cell, one), "password", True) for one in arguments[_SECRET_POSITIONS[name] :][:1]
            )
        elif name in _TAKE_KEY_COLUMN:
            # A bare string is a column there.
            keys = (one for one in arguments[1:2] if isinstance(one, ast.Call))
            self._secret_roots += ((_Expression(cell, one), "password", True) for one in keys)

    def _bind(self, cell: Cell, label: str, value: ast.expr | None, is_variable: bool = False) -> None:
        if label and value:
            expression = _Expression(cell, value)
            self._bindings.setdefault(label, []).append(_Binding(expression, is_variable))
            if is_secret_name(label) or label.lower().endswith("key"):
                self._secret_roots.append((expression, label, is_variable))
            elif _NAMING_LABEL.search(label):
                self._name_roots.append(expression)

    def _named(self, roots: Sequence[_Expression]) -> set[Literal]:
        """The literals from which the roots may be made."""
        found: set[Literal] = set()
        followed: set[tuple[str, bool]] = set()
        pending = list(roots)
        while pending:
            cell, node = pending.pop()
            found.update(cell.literals_of(node))
            for part in _name_parts(cell, node):
                if isinstance(part, ast.AST):
                    pending.append(_Expression(cell, part))
                elif part not in followed:
                    followed.add(part)
                    label, is_variable = part
                    # `df.token` is a column, and has nothing to do with `connect(token=...)`.
                    bindings = self._bindings.get(label, ())
                    is_open = not is_secret_name(label)
                    pending += (one.value for one in bindings if is_open or (is_variable and one.is_variable))
        return found


def _name_parts(cell: Cell, node: ast.AST) -> Iterator[ast.AST | tuple[str, bool]]:
    """What a name is made from: expressions, and labels, each with whether it is a variable's."""
    match node:
        case ast.Constant():
            fields = ((one, field) for one in cell.literals_of(node) for field in one.fields)
            for literal, field in fields:
                if not _BEFORE_A_VALUE.search(literal.body, max(field.start() - 3, 0), field.start()):
                    first, *others = re.findall(r"[A-Za-z_]\w*", field[0]) or [""]
                    yield from (
                        ((one, False) for one in others)
                        if "[" in field[0]
                        else [(first, True), *((one, False) for one in others)]
                    )
        case ast.Name(name):
            yield name, True
        case ast.Attribute(_, name):
            yield name, False
        case ast.Subscript(holder, key) | ast.Call(ast.Attribute(holder, "get"), [key, *_]):
            yield (text, False) if (text := _key_text(cell, key)) else holder
        case ast.Dict(keys, values):
            yield from filter(None, keys)
            yield from (
                () if any(_LOGIN_KEY.fullmatch(_key_text(cell, key).removesuffix("name")) for key in keys) else values
            )
        case ast.Call(function, arguments, keywords):
            name = _callee(node)
            yield name, False
            if name in _TEXT_METHODS and isinstance(function, ast.Attribute):
                yield function.value
                if _BEFORE_A_VALUE.search(_key_text(cell, function.value).partition("{")[0]):
                    return
            if name in _TEXT_METHODS or (name in _PASS_ON and name != "lit"):
                yield from (*arguments, *(one.value for one in keywords))
        case ast.BinOp():
            operands = list(operands_of(node))
            yield operands[0]
            yield from (
                one for before, one in pairwise(operands) if not _BEFORE_A_VALUE.search(_key_text(cell, before))
            )
        case ast.IfExp(_, yes, no):
            yield from (yes, no)
        case ast.List() | ast.Tuple() | ast.Set() | ast.Starred() | ast.BoolOp():
            yield from ast.iter_child_nodes(node)
        case ast.ListComp(item) | ast.GeneratorExp(item) | ast.DictComp(_, item):
            yield item


def _values(cell: Cell, root: ast.AST) -> Iterator[ast.AST]:
    """The literals and variables that an expression's value is made of. What a function is given is not its result."""
    pending = [root]
    while pending:
        match node := pending.pop():
            case ast.Constant() | ast.Name():
                yield node
            case ast.BinOp():
                pending += (one for one in operands_of(node) if not isinstance(one, ast.Name))
            case ast.IfExp(_, yes, no):
                pending += (yes, no)
            case ast.BoolOp(_, items) | ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
                pending += items
            case ast.Call(function, arguments, keywords):
                name = _callee(node)
                # `dbutils.secrets.get(scope, key)` has no default.
                if name in _HAVE_DEFAULTS and getattr(getattr(function, "value", None), "attr", "") != "secrets":
                    pending += (*arguments[1:], *(one.value for one in keywords if one.arg == "default"))
                elif name in _PASS_ON or name == "Field":
                    pending += (*arguments[:1], *(one.value for one in keywords if one.arg == "default"))
                elif name in _TEXT_METHODS and isinstance(function, ast.Attribute):
                    pending += (
                        function.value,
                        *(one for one in arguments if name in ("format", "join") and not isinstance(one, ast.Name)),
                    )


def operands_of(node: ast.AST) -> Iterator[ast.AST]:
    pending = [node]
    while pending:
        if isinstance(one := pending.pop(), ast.BinOp):
            pending += (one.right, one.left)
        else:
            yield one


def _key_text(cell: Cell, node: ast.AST | None) -> str:
    """As far as it is written out, as in `"fs.azure.account.key." + account`."""
    return "".join(literal.body for one in (operands_of(node) if node else ()) for literal in cell.literals_of(one))


def _callee(call: ast.Call) -> str:
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")
