# SPDX-License-Identifier: Apache-2.0
# Rebuilds the whole snapshots of a recording, to 53 bits: zstdcat run.zst | jq -n -f totals.jq
def apply($old):
  if type == "number" then ($old // 0) + .
  elif type == "object" then
    . as $changes | reduce (keys_unsorted - ["@"])[] as $key ($old // {};
      ($changes[$key] | if type == "string" and ($old[$key] | type) == "number"
                        then $changes[.] else . end) as $change
      | .[$key] = ($change | apply($old[$key])))
  elif type == "array" and (.[0] | type) == "object" then
    reduce .[] as $item ({next: 0, items: []};
      (if $item | has("@") then $item["@"] else .next end) as $place
      | (if $place then $old[$place] else null end) as $before
      | .items += [$item | apply($before)]
      | if $before then .next = $place + 1 else . end) | .items
  else . end;

foreach (inputs | select(.type == "snapshot" or .type == "changes")) as $line (null;
  (if $line.type == "changes" then . else null end) as $old | $line | del(.type, .crc) | apply($old))
