- rule: tidy.identity
  why: Identity passes its input on.
  risk: exact
  match: Identity(x)
  replace: x
