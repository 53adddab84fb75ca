// What a project that has been set up for agents holds, one broken file included.
import { extensions } from '../harness/extensions'

export const skill = (name: string, description: string) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\nFollow the team's checklist.\n`

export const furnished = {
  ...extensions,
  'AGENTS.md': '# Storefront\n\nPrices are whole cents. Run `npm test` before you finish.\n',
  'api/AGENTS.md': 'Every handler validates its input.\n',
  '.agents/skills/changelog/template.md': '## Unreleased\n',
  '.agents/skills/broken/SKILL.md': '---\nname: broken\n',
  '.agents/agents/auditor.md':
    '---\nname: auditor\ndescription: Looks for unchecked input\ntools: Read, Grep\n---\nAudit.\n',
  '.assistant/format.sh': 'echo formatted\n',
  '.assistant/hooks.json': JSON.stringify({
    hooks: {
      PostToolUse: [{ matcher: 'edit_file', hooks: [{ type: 'command', argv: ['sh', '.assistant/format.sh'] }] }],
      UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'echo "Branch: main" # \u202Edaer' }] }],
    },
  }),
  '.mcp.json': JSON.stringify({ mcpServers: { tracker: { command: 'tracker-mcp', args: ['./api'] } } }),
}
