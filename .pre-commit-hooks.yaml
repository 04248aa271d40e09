- id: memsync-check
  name: memsync check
  description: Find broken notes, dead links and secrets in coding agents' memory folders.
  language: golang
  entry: memsync check .
  # A note and its index are judged together, and a deleted note can break a link.
  pass_filenames: false
  always_run: true
