# A developer and a reviewer, in one conversation. Copy this to your repository's root.
agent:
  team:
    schedule: token # each agent works until it yields; the other choices are roundRobin and priority
    agents:
      - name: developer
        instructions: |
          Write a failing test, then the code that makes it pass. Call stop when the gates are green.
          If the reviewer asks for changes, make them or say why not, and call stop again.
        permissions:
          ask: ["run(npm publish *)"]

      - name: reviewer
        # model: another-model   # default: agent.model
        instructions: |
          Read the developer's diff against the item. Look for cases that are missed, and for tests that could not fail.
          If something must change, tell the developer with talk. Otherwise call stop.
        permissions:
          allow: [read, test, build, lint, "git(diff)", "git(log)"]
          deny: ["*"]
