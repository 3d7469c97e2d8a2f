"""check_central.py FOLDER: each artifact below it has what Maven Central's requirements name."""

import hashlib
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

REQUIRED = [
    "name",
    "description",
    "url",
    "licenses/license/name",
    "licenses/license/url",
    "developers/developer/name",
    "scm/connection",
    "scm/developerConnection",
    "scm/url",
]

root = Path(sys.argv[1])
poms = {}
for path in root.glob("com/**/*.pom"):
    pom = ElementTree.parse(path).getroot()
    for element in pom.iter():
        element.tag = element.tag.partition("}")[2]
    assert all(pom.findtext(key) for key in REQUIRED), path
    group, artifact, version = map(pom.findtext, ["groupId", "artifactId", "version"])
    stem = root.joinpath(*group.split("."), artifact, version, f"{artifact}-{version}")
    for ending in ".pom", ".jar", "-sources.jar", "-javadoc.jar":
        content = Path(f"{stem}{ending}").read_bytes()
        for kind in "md5", "sha1":
            digest = hashlib.new(kind, content).hexdigest()
            assert Path(f"{stem}{ending}.{kind}").read_text() == digest
    assert "META-INF/NOTICE-dlpack-gen.txt" in zipfile.ZipFile(f"{stem}.jar").namelist()
    poms[group] = pom, stem

assert sorted(poms) == ["com.acme", "com.acme.opt.ional"]
pom, stem = poms["com.acme"]
assert [it.text for it in pom.iterfind("*/dependency/groupId")] == [max(poms)]
assert [it.text for it in pom.iterfind("licenses/*/name")] == ["MIT", "Zlib"]
assert pom.findtext("description").startswith("<Awkward> & ]]> $")
for ending, name in [
    (".jar", "META-INF/terms.txt"),
    ("-sources.jar", "optional/Sum.java"),
    ("-javadoc.jar", "optional/optional/Sum.html"),
    ("-javadoc.jar", "dlpack/dlpack/Tensor.html"),
]:
    assert name in zipfile.ZipFile(f"{stem}{ending}").namelist(), name
