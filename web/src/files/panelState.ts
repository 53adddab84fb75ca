import { create } from 'zustand'
import { onlyRoot, type OpenFolders } from './tree'

export type PanelTab = 'files' | 'changes' | 'git'

interface PanelState {
  tab: PanelTab
  open: OpenFolders
  /** The file in the preview. */
  file?: string
}

const fresh: PanelState = { tab: 'files', open: onlyRoot }

const useStates = create<Record<string, PanelState>>(() => ({}))

/** Where the user is in a workspace's panel. It lasts while they move between conversations and pages. */
export const usePanelState = (workspace: string) => useStates((states) => states[workspace] ?? fresh)

export function changePanel(workspace: string, change: (state: PanelState) => Partial<PanelState>) {
  const state = useStates.getState()[workspace] ?? fresh
  useStates.setState({ [workspace]: { ...state, ...change(state) } })
}
