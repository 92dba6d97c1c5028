/**
 * A module that Python runs as it starts. It makes whatever was installed from the checkout, editable or not, come from
 * the workspace. Only the interpreter knows where its packages are, be it conda's, pyenv's, pipx's or the system's.
 */
export const importHook = (checkout: string, workspace: string): string => `# coding: utf-8
import os, sys
from os.path import exists, isdir, join

CHECKOUT, WORKSPACE = ${JSON.stringify(checkout)}, ${JSON.stringify(workspace)}

def within(folder, path):
    return (path + "/").startswith(folder + "/")

def moved(path):
    real = os.path.realpath(path)
    if os.path.isabs(path) and within(WORKSPACE, real):  # The sandbox may link the checkout's path to the workspace.
        return real
    if not os.path.isabs(path) or not within(CHECKOUT, real):
        return path
    parts = real[len(CHECKOUT):].split("/")[1:]
    folders = [join(CHECKOUT, *parts[:end + 1]) for end in range(len(parts))]
    installed = any(exists(join(one, mark)) for one in folders for mark in ("pyvenv.cfg", "conda-meta"))
    if installed or "site-packages" in parts or within(os.path.realpath(os.path.dirname(os.__file__)), real):
        return path
    return join(WORKSPACE, *parts) if not parts or exists(join(WORKSPACE, parts[0])) or not parts[0].startswith(".") else path

def redirect_editables():
    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            for key, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[key] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
    for finder in sys.meta_path:  # Hatch and PDM
        for key, path in getattr(finder, "_redirections", {}).items():
            finder._redirections[key] = moved(path)

class StaleCopies:
    names = set()

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in cls.names:
            raise ModuleNotFoundError("No module named %r in the workspace. The copy installed from the checkout "
                                      "is not used. If it is built, install the project in set-up." % name, name=name)

def redirect_copy(site, info):
    with open(join(site, info, "direct_url.json"), encoding="utf-8") as file:
        text = file.read()
    if '"file:' not in text:
        return
    import json, urllib.parse
    origin = json.loads(text)
    source = urllib.parse.unquote(urllib.parse.urlsplit(origin["url"]).path)
    if moved(source) == source or origin.get("dir_info", {}).get("editable"):
        return
    # A wheel in the checkout may be the project's own, or a vendored dependency.
    is_wheel = "archive_info" in origin
    project = WORKSPACE if is_wheel else join(moved(source), origin.get("subdirectory", ""))
    folders = [name for name in sorted(os.listdir(project)) if name != "build" and not name.startswith((".", "test"))]
    roots = [os.path.normpath(join(project, name)) for name in ["src", "."] + ([] if is_wheel else folders)]
    with open(join(site, info, "RECORD"), encoding="utf-8") as file:
        paths = [line.split(",")[0] for line in file]
    modules = [path for path in paths if path.endswith(".py") and not path.startswith(".")]
    for top in {path.split("/")[0] for path in modules}:
        own = [path for path in modules if within(top, path)]
        root = next((root for root in roots if any(exists(join(root, path)) for path in own)), None)
        if root is None and not is_wheel:
            StaleCopies.names.add(top[:-3] if top.endswith(".py") else top)
        elif root and root not in sys.path[:sys.path.index(site)]:
            sys.path.insert(sys.path.index(site), root)

def redirect_copies():
    seen = set()
    for site in [path for path in sys.path if path.endswith("-packages") and isdir(path)]:
        for info in os.listdir(site):
            name = info.split("-")[0].lower()
            if info.endswith(".dist-info") and name not in seen:
                seen.add(name)  # What set-up installed comes first, and stays.
                try:
                    redirect_copy(site, info)
                except (OSError, ValueError, KeyError):
                    pass  # Most packages come from a registry, and have no direct_url.json.
    if StaleCopies.names:
        sys.meta_path.insert(0, StaleCopies)

if sys.version_info >= (3, 6):
    if __name__ != "sitecustomize" or "handoff_workspace" not in sys.modules:
        redirect_editables()
        redirect_copies()
    if __name__ == "sitecustomize":  # Run the one that this hides, if there is one.
        sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
        this = sys.modules.pop(__name__)
        try:
            import sitecustomize
        except ImportError:
            sys.modules[__name__] = this
`;
