# A change to an included spec, a model or a template can break a spec, so the first two always run.
- id: confc-check
  name: confc check
  description: Check confc.toml, or all the specs that args names, in one report.
  entry: confc check
  language: python
  pass_filenames: false
  always_run: true
- id: confc-build-check
  name: confc build --check
  description: Check the spec, and that the committed generated files are up to date.
  entry: confc build --check --diff
  language: python
  pass_filenames: false
  always_run: true
- id: confc-check-changed
  name: confc check (changed specs)
  description: Check each confc.toml that the commit changes, wherever it is.
  entry: confc check
  language: python
  files: (^|/)confc\.toml$
  require_serial: true
