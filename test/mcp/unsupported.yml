# Both need elicitation, which Ambit does not offer to servers.
client:
  - elicitation-sep1034-client-defaults
  - sep-2322-client-request-state
