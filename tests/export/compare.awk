# awk -v language=NAME -f compare.awk cases.tsv PRINTED: fails unless each of its cases ran and agrees.
#
# With is_plugin=1, the runner may also print other languages' cases. For a case that needs a function among
# `left_out`, it prints the status LEFT_OUT and that function's name.
BEGIN { FS = "\t" }

function agrees(text, pattern,    parts, count, part, at) {
    count = split(pattern, parts, "*")
    if (count < 2) return text == pattern
    if (substr(text, 1, length(parts[1])) != parts[1]) return 0
    for (part = 1; part < count; part++) {
        if (parts[part] == "") continue
        if (!(at = index(text, parts[part]))) return 0
        text = substr(text, at + length(parts[part]))
    }
    return substr(text, length(text) - length(parts[count]) + 1) == parts[count]
}

function fail(message) {
    print language ": " message
    failures++
}

FILENAME == ARGV[1] {
    if (!/^#/ && ($2 == "all" || index(" " $2 " ", " " language " "))) expected[$1] = $4 "\t" $5
    else if (!/^#/ && is_plugin && !($1 in optional)) optional[$1] = $4 "\t" $5
    next
}

{
    got = $2 "\t" $3
    if (!($1 in expected) && $1 in optional) expected[$1] = optional[$1]
    if (!($1 in expected)) fail("printed no case of its own: " $0)
    else if (ran[$1]++) fail($1 " ran twice")
    else if ($2 == "LEFT_OUT" && $3 != "" && index(" " left_out " ", " " $3 " ")) excused++
    else if (!agrees(got, expected[$1])) fail($1 "\n  expected " expected[$1] "\n  got      " got)
}

END {
    for (name in expected) {
        cases++
        if (!(name in ran)) fail(name " did not run")
    }
    printf "%s: %d cases, %d failures%s\n", language, cases, failures, excused ? ", " excused " left out" : ""
    exit failures > 0
}
