const withQuery = (path: string, values: Record<string, string | undefined>) => {
  const query = new URLSearchParams(
    Object.entries(values).filter((entry): entry is [string, string] => Boolean(entry[1])),
  )
  return query.size > 0 ? `${path}?${query}` : path
}

/** An empty workspace is no folder. Without one, the page chooses. */
const inFolder = (path: string, workspace?: string) =>
  workspace === undefined ? path : `${path}?${new URLSearchParams({ workspace })}`

/** Every address in the app. */
export const routes = {
  newConversation: (workspace?: string) => withQuery('/', { workspace }),
  /** With seq, the transcript opens at that event. */
  conversation: (id: string, seq?: number) => withQuery(`/c/${encodeURIComponent(id)}`, { seq: seq?.toString() }),
  worktree: (id: string) => `/c/${encodeURIComponent(id)}/worktree`,
  review: (values: { workspace: string; run: string; conversation?: string; file?: string }) =>
    withQuery('/review', values),
  search: (q?: string) => withQuery('/search', { q }),
  goals: () => '/goals',
  newGoal: () => '/goals/new',
  goal: (id: string, tab?: 'changes') => `/goals/${encodeURIComponent(id)}${tab ? `/${tab}` : ''}`,
  automations: (tab?: 'inbox' | 'notices' | 'templates') => (tab ? `/automations/${tab}` : '/automations'),
  newAutomation: (template?: string) => withQuery('/automations/new', { template }),
  automation: (id: string, page?: 'edit') => `/automations/${encodeURIComponent(id)}${page ? `/${page}` : ''}`,
  skills: (section?: string, workspace?: string) => inFolder(section ? `/skills/${section}` : '/skills', workspace),
  skill: (name: string, workspace: string) => inFolder(`/skills/edit/${encodeURIComponent(name)}`, workspace),
  connections: (workspace?: string) => inFolder('/connections', workspace),
  settings: (section?: string) => (section ? `/settings/${section}` : '/settings'),
}
