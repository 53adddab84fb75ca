import { queryOptions } from '@tanstack/react-query'
import { api, data } from '../api/client'
import type { Schemas } from '../api/types'
import { canRunModels, hasGPU } from './tab/abilities'

/** The two ways in which Ambit runs a model itself. Each is also a provider's protocol. */
export const runtimes = ['local', 'browser'] as const
export type Runtime = (typeof runtimes)[number]

export const isRuntime = (protocol: string): protocol is Runtime => runtimes.includes(protocol as Runtime)

/** Says whether a runtime has what it needs here. */
export const isReady = (runtime: Runtime, server: Schemas['LlamaServer']) =>
  runtime === 'local' ? server.found : canRunModels()

export const deviceQuery = (runtime: Runtime) =>
  queryOptions({
    queryKey: ['device', runtime],
    queryFn: () => data(api.GET('/api/v1/device', { params: { query: { runtime } } })),
  })

export const gpuQuery = queryOptions({ queryKey: ['gpu'], queryFn: hasGPU, staleTime: Infinity })

/** The name of a runtime's provider, saved or not. The user may have given its usual one to some server. */
export function providerName(runtime: Runtime, saved: Schemas['Provider'][]) {
  const own = saved.find(({ protocol }) => protocol === runtime)
  let name: string = runtime
  for (let n = 2; saved.some((other) => other.name === name); n++) name = `${runtime}-${n}`
  return own?.name ?? name
}
