- id: aimemory-checks
  name: AI Memory checks
  description: Refuses a commit that breaks an approved check of the team's memory.
  # The installed command is used, since a second copy could be another version.
  entry: aimemory check_memories --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
