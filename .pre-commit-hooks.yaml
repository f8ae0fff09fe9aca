# A change to an included spec, a model or a template can break a spec, so both hooks always run.
- id: confc-check
  name: confc check
  description: Check the spec. Name it in args if it is not confc.toml.
  entry: confc check
  language: python
  pass_filenames: false
  always_run: true
- id: confc-build-check
  name: confc build --check
  description: Check the spec, and that the committed generated files are up to date.
  entry: confc build --check
  language: python
  pass_filenames: false
  always_run: true
