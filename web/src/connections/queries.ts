import { queryOptions } from '@tanstack/react-query'
import { all, api, data } from '../api/client'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { byName, staleTime } from '../extensions/queries'
import { withVault } from '../vault/withVault'

export type Server = Schemas['MCPServer']
export type Definition = Schemas['MCPDefinition']

export interface ServerProps {
  workspace: string
  server: Server
}

export const serversQuery = (workspace: string) =>
  queryOptions({
    queryKey: ['servers', 'list', workspace],
    queryFn: () => all((paging) => api.GET('/api/v1/mcp/servers', { params: { query: { workspace, ...paging } } })),
    staleTime,
  })

export const capabilitiesQuery = (workspace: string, name: string) =>
  queryOptions({
    queryKey: ['servers', 'offer', workspace, name],
    queryFn: async () => {
      const listing = (paging: object) => ({ params: { path: { name }, query: { workspace, ...paging } } })
      const [tools, prompts] = await Promise.all([
        all((paging) => api.GET('/api/v1/mcp/servers/{name}/tools', listing(paging))),
        all((paging) => api.GET('/api/v1/mcp/servers/{name}/prompts', listing(paging))),
      ])
      return { tools, prompts }
    },
  })

/** Makes a call that may need the vault, and then reads the servers again. */
export const changeServer = <Body>(call: () => Promise<{ data?: Body }>) =>
  withVault(() => data(call())).finally(() => refresh('servers'))

export const saveServer = (workspace: string, name: string, body: Definition) =>
  changeServer(() => api.PUT('/api/v1/mcp/servers/{name}', { ...byName(workspace, name), body }))

/** Starts a server anew, which is how its tools and prompts become known. A failure is in its state. */
export const testServer = (workspace: string, name: string) =>
  changeServer(() => api.POST('/api/v1/mcp/servers/{name}/test', byName(workspace, name)))

export const signOut = (workspace: string, name: string) =>
  changeServer(() => api.DELETE('/api/v1/mcp/servers/{name}/sign-in', byName(workspace, name)))

/** Says whether Ambit would start it when it is needed. */
export const isUsable = ({ state }: Server) => state !== 'untrusted' && state !== 'disabled' && state !== 'invalid'
