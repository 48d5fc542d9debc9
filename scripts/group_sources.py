"""Sorts C++ files into groups that mean the same compiled together as apart.

Usage: group_sources.py 'TARGET|FILE|FILE...'... It prints 'TARGET|NAME|FILE|FILE...' for each group of several files.

Most of the time for one file goes into its headers, and a group reads them once. Files that could see each other's
private names are kept apart, so nobody has to avoid a name. This relies on clang-format, which starts every declaration
of a namespace at the margin.
"""
import functools
import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_LINES = 6000  # so that both cores have work until the end

NOT_CODE = re.compile(r'R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)\'(?:\\.|[^\'\\])+\'|//[^\n]*|/\*.*?\*/', re.S)
# Members and qualified names are looked up elsewhere.
UNQUALIFIED = re.compile(r'(?<![\w.])(?<!->)(?<!::)[A-Za-z_]\w*')
DECLARED = re.compile(r'''^(?!namespace\b|template\b|using\ namespace\b|\#(?!define))(?=\S)
                          (?:<[^;{\n]*>|\[\[.*?\]\]|decltype\(.*?\)|[^(={;<\n])*?
                          (?P<owner>::)?\b(?P<name>\w+)(?:\ final)?\ ?(?:[({;]|=|\[(?!\[)|:(?!:))''', re.M | re.X)
# These stand where a name would. Catch2's macros number their own.
NOT_NAMES = {'alignas', 'catch', 'const', 'noexcept', 'operator', 'private', 'protected', 'public', 'static_assert',
             'try', 'TEST_CASE', 'TEST_CASE_METHOD'}


@dataclass(frozen=True)
class Text:
    lines: int
    includes: frozenset[Path]
    directives: frozenset[str]  # `using namespace`, which reaches every later file
    borrowed: frozenset[str]  # names from `using a::name`, which several files may repeat
    declared: frozenset[str]
    hidden: frozenset[str]  # those that are static, or in an unnamed namespace
    used: frozenset[str]


def declared_in(code: str) -> frozenset[str]:
    names = {match['name'] for match in DECLARED.finditer(code) if not match['owner']}
    names.update(re.findall(r'^(?:#define|namespace(?= \w+ =)) (\w+)', code, re.M))
    for values in re.findall(r'^enum (?!class)[^{;]*\{(.*?)\}', code, re.M | re.S):
        names.update(UNQUALIFIED.findall(values))
    return frozenset(names - NOT_NAMES)


@functools.cache
def read(path: Path) -> Text:
    source = path.read_text(encoding='utf-8')
    includes = (folder / name for name in re.findall(r'^#include "(.*)"', source, re.M)
                for folder in (ROOT, ROOT / 'include'))
    code = NOT_CODE.sub('', source)
    hidden = '\n'.join(re.findall(r'^namespace \{$.*?^\} $|^static .*?$', code, re.M | re.S))
    return Text(source.count('\n'), frozenset(filter(Path.is_file, includes)),
                frozenset(re.findall(r'^using namespace (.*);', code, re.M)),
                frozenset(re.findall(r'^using ([\w:]+);', code, re.M)), declared_in(code), declared_in(hidden),
                frozenset(UNQUALIFIED.findall(code)))


@functools.cache
def headers_of(path: Path) -> frozenset[Path]:
    return read(path).includes.union(*map(headers_of, read(path).includes))


@functools.cache
def private_names(path: Path) -> frozenset[str]:
    """What it declares, apart from the functions of its own headers that it defines."""
    public = frozenset().union(*(read(header).declared for header in headers_of(path)))
    return (read(path).declared - public) | read(path).hidden


def may_follow(group: list[Path], path: Path) -> bool:
    text = read(path)
    if not read(group[-1]).directives <= text.directives or sum(read(p).lines for p in [*group, path]) > MOST_LINES:
        return False
    unread = headers_of(path).difference(*map(headers_of, group))
    used = text.used.union(*(read(header).used for header in unread))
    shared = frozenset().union(*(read(header).declared for earlier in group for header in headers_of(earlier)
                                 if header not in headers_of(path)))
    if not private_names(path).isdisjoint(shared):
        return False
    for earlier in group:
        borrowed = {name.rpartition(':')[2] for name in read(earlier).borrowed - text.borrowed}
        if not used.isdisjoint(private_names(earlier) | borrowed):
            return False
    return True


def grouped(paths: list[Path]) -> list[list[Path]]:
    groups: list[list[Path]] = []
    for path in sorted(paths, key=lambda path: len(read(path).directives)):
        home = next((group for group in groups if may_follow(group, path)), None)
        if home is None:
            groups.append([path])
        else:
            home.append(path)
    return groups


if __name__ == '__main__':
    for target, *names in (argument.split('|') for argument in sys.argv[1:]):
        for number, members in enumerate(grouped([Path(name) for name in names])):
            if len(members) > 1:
                print(target, f'{target}_{number}', *members, sep='|')
