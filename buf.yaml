version: v2
modules:
  - path: protos
lint:
  use: [STANDARD, COMMENTS]
breaking:
  use: [FILE]
  # Release 1.0 had no go_package. tests/test_stubs.py holds it from here on.
  except: [FILE_SAME_GO_PACKAGE]
