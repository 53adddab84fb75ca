import { create } from 'zustand'
import { createJSONStorage, persist } from 'zustand/middleware'

const useDrafts = create<Record<string, unknown>>()(
  persist(() => ({}), { name: 'ambit.edits', storage: createJSONStorage(() => sessionStorage) }),
)

/** An unsaved edit, which outlasts a change of page and a reload. Setting undefined discards it. */
export function useUnsaved<Draft>(key: string) {
  const draft = useDrafts((drafts) => drafts[key] as Draft | undefined)
  return [draft, (next: Draft | undefined) => useDrafts.setState({ [key]: next })] as const
}

/** A form's unsaved fields, laid over its initial ones. Secrets do not belong here, since the browser stores it. */
export function useUnsavedForm<Form extends object>(key: string, initial: Form) {
  const [touched, setTouched] = useUnsaved<Partial<Form>>(key)
  return {
    form: { ...initial, ...touched },
    set: (change: Partial<Form>) => setTouched({ ...(useDrafts.getState()[key] as Partial<Form>), ...change }),
    discard: () => setTouched(undefined),
  }
}
