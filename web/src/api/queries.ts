import { notifyManager, QueryClient } from '@tanstack/react-query'

// By default a change is announced by a timer, which a second press can overtake before its button is busy.
notifyManager.setScheduler(queueMicrotask)

/**
 * A query key starts with the topic by which the server's `changed` events name its data, and the event stream
 * refreshes it. Keys that start with "workspace" are also refreshed when a run or an undo touches files.
 * A failed mutation shows a toast, unless it has `meta: { inline: true }` and shows the error itself.
 */
export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is on this machine, so the browser's idea of being online says nothing about it.
    queries: { networkMode: 'always', retry: false, staleTime: 10_000 },
    mutations: { networkMode: 'always' },
  },
})

export const refresh = (...queryKey: unknown[]) => queryClient.invalidateQueries({ queryKey })
