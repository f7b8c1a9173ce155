# Builds objects, sends them through JSON and groups them.
[range(25000) | {id: ., name: "user\(. * 7919 % 5003)", tags: [range(. % 5) | "t\(.)"]}]
| tojson | fromjson
| group_by(.name)
| map({name: .[0].name, ids: map(.id), tags: (map(.tags[]) | unique)})
| tojson | length
