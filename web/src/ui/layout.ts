import { useSyncExternalStore } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'

function media(query: string) {
  const subscribe = (listener: () => void) => {
    const list = matchMedia(query)
    list.addEventListener('change', listener)
    return () => list.removeEventListener('change', listener)
  }
  return [subscribe, () => matchMedia(query).matches] as const
}

const phone = media('(max-width: 760px)')
const narrow = media('(max-width: 1100px)')
const dark = media('(prefers-color-scheme: dark)')

export const usePhone = () => useSyncExternalStore(...phone)
export const useSystemDark = () => useSyncExternalStore(...dark)

type Column = 'sidebar' | 'panel'
/** Where there is no room for a column, it opens as a drawer over the page. */
const tooNarrow = { sidebar: phone, panel: narrow }

const useLayout = create<Record<Column, boolean> & { drawer?: Column }>()(
  persist((): Record<Column, boolean> => ({ sidebar: true, panel: true }), {
    name: 'ambit.layout',
    partialize: ({ sidebar, panel }) => ({ sidebar, panel }),
  }),
)

export function useColumn(column: Column) {
  const drawer = useSyncExternalStore(...tooNarrow[column])
  const open = useLayout((layout) => (drawer ? layout.drawer === column : layout[column]))
  return { open, drawer }
}

export function toggleColumn(column: Column) {
  const [, isDrawer] = tooNarrow[column]
  useLayout.setState((layout) =>
    isDrawer() ? { drawer: layout.drawer === column ? undefined : column } : { [column]: !layout[column] },
  )
}

/** Opens a column if it is closed, and says whether it is a drawer. */
export function showColumn(column: Column) {
  const [, isDrawer] = tooNarrow[column]
  useLayout.setState(isDrawer() ? { drawer: column } : { [column]: true })
  return isDrawer()
}

export const closeDrawer = () => useLayout.setState({ drawer: undefined })
