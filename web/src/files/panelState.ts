import { create } from 'zustand'
import { showColumn } from '../ui/layout'
import type { Lines } from './references'
import { onlyRoot, type OpenFolders } from './tree'

export type PanelTab = 'files' | 'changes' | 'git'

interface PanelState {
  tab: PanelTab
  open: OpenFolders
  /** The file in the preview. */
  file?: string
  /** Set if a link opened the file. Each click has its own number. */
  link?: { click: number; element: HTMLElement; lines?: Lines }
}

const fresh: PanelState = { tab: 'files', open: onlyRoot }

const useStates = create<Record<string, PanelState>>(() => ({}))

/** Where the user is in a workspace's panel. It lasts while they move between conversations and pages. */
export const usePanelState = (workspace: string) => useStates((states) => states[workspace] ?? fresh)

export function changePanel(workspace: string, change: (state: PanelState) => Partial<PanelState>) {
  const state = useStates.getState()[workspace] ?? fresh
  useStates.setState({ [workspace]: { ...state, ...change(state) } })
}

let clicks = 0

/** Shows a file in the panel, for a link outside it. */
export function openFile(workspace: string, file: string, element: HTMLElement, lines?: Lines) {
  changePanel(workspace, () => ({ tab: 'files', file, link: { click: ++clicks, element, lines } }))
  // The preview takes the focus when nothing has it. A drawer moves it by itself.
  if (!showColumn('panel')) element.blur()
}
