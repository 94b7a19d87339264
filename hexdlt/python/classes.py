"""The source's own classes: plain ones, dataclasses, named tuples and enumerations."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from hexdlt.python.access import TextMember, set_attribute
from hexdlt.python.functions import Function, Partial
from hexdlt.python.machine import Machine
from hexdlt.python.operators import operate
from hexdlt.python.values import ABSENT, Call, Model, Native, Unknown, Value, is_gap, is_text, unknown_from


class Style(Enum):
    PLAIN = auto()
    RECORD = auto()
    """Its annotated names are its constructor's parameters."""
    TUPLE = auto()
    ENUM = auto()
    TEXT_ENUM = auto()


AUTOMATIC = Unknown("enum.auto()")


class Base(Model):
    """A library's class that gives those derived from it their style."""

    def __init__(self, name: str, style: Style) -> None:
        self.name = name
        self.style = style

    def item(self, run: Machine, key: Value) -> Value:
        return self

    def attribute(self, run: Machine, name: str) -> Value:
        """This is how a frozen dataclass sets a field."""
        if name != "__setattr__":
            return NotImplemented
        return Native(name, lambda call: set_attribute(run, *call.args), path_by_path=False)

    def call(self, call: Call) -> Value:
        return named_tuple(call) if self.style is Style.TUPLE else NotImplemented


class Decorated(Model):
    """A method under `staticmethod`, `classmethod` or `property`."""

    def __init__(self, kind: str, function: Value) -> None:
        self.kind = kind
        self.function = function

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self) if name == "setter" else NotImplemented


class Factory(Model):
    """A field's `default_factory`."""

    def __init__(self, make: Value) -> None:
        self.make = make


class Class(Model):
    def __init__(self, name: str, bases: Sequence[Value], members: dict[str, Value], fields: Sequence[str]) -> None:
        self.name = name
        self.members = members
        self._children: list[Value] = []
        self._parents = parents = [base for base in bases if isinstance(base, Class)]
        inherited = [ancestor for parent in parents for ancestor in parent.lineage]
        # A shared ancestor comes after all that derive from it.
        self.lineage: list[Class] = [self, *list(dict.fromkeys(inherited[::-1]))[::-1]]
        self.is_open: bool = any(type(base) is Unknown for base in bases) or any(one.is_open for one in parents)
        """Whether it derives from a class that is not seen, which may have any member."""
        styles = [base.style for base in bases if isinstance(base, Base | Class) and base.style is not Style.PLAIN]
        self.style: Style = styles[0] if styles else Style.PLAIN
        if self.style is Style.ENUM and any(getattr(base, "name", "") == "str" for base in bases):
            self.style = Style.TEXT_ENUM
        self.fields: list[str] = list(dict.fromkeys([*(key for one in parents[::-1] for key in one.fields), *fields]))
        self._constants: dict[str, tuple[Value, Value]] = {}
        for key, member in list(members.items()):
            function = member.function if isinstance(member, Decorated) else member
            if isinstance(function, Function):
                function.owner = self
            elif self.style in (Style.ENUM, Style.TEXT_ENUM) and not key.startswith("_"):
                if member is AUTOMATIC:
                    member = key.lower() if self.style is Style.TEXT_ENUM else len(self._constants) + 1
                members[key] = self._constant(key, member)
                self._constants[key] = (member, members[key])

    def announce(self, run: Machine, keywords: dict[str, Value]) -> None:
        """Tells the classes that it derives from, which may keep a register."""
        for parent in self._parents:
            run.touch(parent._children)
            parent._children.append(self)
        if isinstance(hook := self.bound(run, "__init_subclass__", None, after=self), Function):
            run.call(hook, [self], keywords)

    def attribute(self, run: Machine, name: str) -> Value:
        if name == "__subclasses__":
            return Native(name, lambda call: run.new(list(self._children)))
        return self.name if name == "__name__" else self.bound(run, name, None)

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        run.store(self.members, name, value)

    def bound(self, run: Machine, name: str, receiver: "Instance | None", after: "Class | None" = None) -> Value:
        lineage = self.lineage[self.lineage.index(after) + 1 :] if after in self.lineage else self.lineage
        member = next((one.members[name] for one in lineage if name in one.members), NotImplemented)
        if isinstance(member, Decorated):
            if member.kind == "property":
                return run.call(member.function, [receiver]) if receiver else NotImplemented
            return Partial(member.function, [self] if member.kind == "classmethod" else [])
        return Partial(member, [receiver]) if receiver and isinstance(member, Function) else member

    def call(self, call: Call) -> Value:
        run = call.run
        if self._constants:
            wanted = call.get(0)
            found = (
                one for value, one in self._constants.values() if run.is_known([value, wanted]) and value == wanted
            )
            return next(found, NotImplemented)
        instance = Instance(self, run.new({}))
        if (initialise := self.bound(run, "__init__", instance)) is not NotImplemented:
            run.call(initialise, call.args, call.kwargs)
        elif self.style is not Style.PLAIN:
            instance.attributes.update(self._filled(call))
            if (finish := self.bound(run, "__post_init__", instance)) is not NotImplemented:
                run.call(finish)
        return instance

    def item(self, run: Machine, key: Value) -> Value:
        return self._constants[key][1] if self._constants else self

    def items(self, run: Machine) -> list[Value] | None:
        return [member for _, member in self._constants.values()] or None

    def _filled(self, call: Call) -> Iterator[tuple[str, Value]]:
        for position, name in enumerate(self.fields):
            value = call.get(position, name, ABSENT)
            if any(map(is_gap, call.args[: position + 1])):
                value = unknown_from(call.args, name)
            if value is ABSENT:
                default = self.bound(call.run, name, None)
                value = call.run.call(default.make) if isinstance(default, Factory) else default
            yield name, Unknown(name) if value is NotImplemented else value

    def _constant(self, name: str, value: Value) -> Value:
        if self.style is Style.TEXT_ENUM and is_text(value):
            member = TextMember(value)
            member.member_name = name
            return member
        return Instance(self, {"name": name, "value": value})


class Instance(Model):
    def __init__(self, kind: Class, attributes: dict[str, Value]) -> None:
        self.name = kind.name
        self.kind = kind
        self.attributes = attributes

    def attribute(self, run: Machine, name: str) -> Value:
        if name in self.attributes:
            return run.present(run.now(self.attributes[name]))
        found = self.kind.bound(run, name, self)
        if found is NotImplemented and name in ("_asdict", "model_dump", "dict"):
            return Native(name, lambda call: run.new(dict(self.attributes)))
        return {"__dict__": self.attributes, "__class__": self.kind}.get(name, found)

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        run.store(self.attributes, name, value)

    def call(self, call: Call) -> Value:
        return self._special(call.run, "__call__", call.args, call.kwargs)

    def item(self, run: Machine, key: Value) -> Value:
        is_tuple = self.kind.style is Style.TUPLE
        return tuple(self.attributes.values())[key] if is_tuple else self._special(run, "__getitem__", [key])

    def items(self, run: Machine) -> list[Value] | None:
        if self.kind.style is Style.TUPLE:
            return list(self.attributes.values())
        items = self._special(run, "__iter__")
        return None if items is NotImplemented or isinstance(items, Instance) else run.iterate(items)

    def text(self, run: Machine) -> str | None:
        text = self._special(run, "__str__")
        return text if isinstance(text, str) else None

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        if sign not in ("==", "!=") or self.kind.style not in (Style.RECORD, Style.TUPLE):
            return NotImplemented
        fields = (list(one.attributes.values()) if isinstance(one, Instance) else one for one in operands)
        return operate(run, sign, *fields)

    def _special(self, run: Machine, name: str, args: Sequence[Value] = (), kwargs: Value = None) -> Value:
        method = self.kind.bound(run, name, self)
        return method if method is NotImplemented else run.call(method, args, kwargs)


class Super(Model):
    name = "super()"

    def __init__(self, owner: Class, receiver: Value) -> None:
        self._owner = owner
        self._receiver = receiver

    def attribute(self, run: Machine, name: str) -> Value:
        if isinstance(self._receiver, Instance):
            return self._receiver.kind.bound(run, name, self._receiver, after=self._owner)
        return self._owner.bound(run, name, None, after=self._owner)


def named_tuple(call: Call) -> Value:
    names = call.get(1, "field_names")
    listed = names.replace(",", " ").split() if isinstance(names, str) else call.run.iterate(names)
    fields = [name[0] if isinstance(name, tuple) else name for name in listed]
    if not all(map(is_text, fields)):
        return NotImplemented
    defaults = dict(zip(fields[::-1], call.run.iterate(call.kwargs.get("defaults", []))[::-1], strict=False))
    return Class(call.run.text(call.get(0)), [Base("tuple", Style.TUPLE)], defaults, fields)
