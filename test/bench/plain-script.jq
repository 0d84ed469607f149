# The same edit as plain-script.py.
reduce ([.messages | to_entries[] | select(.value.role == "tool") | .key] | .[:-3][]) as $at
  (.; .messages[$at].content |= if length > 60 then "[removed]" else . end)
