import { Fragment, type ReactNode } from 'react'
import { create } from 'zustand'

const useDialogs = create<{ shown: { key: number; render: () => ReactNode }[]; count: number }>(() => ({
  shown: [],
  count: 0,
}))

/** Opens a dialog from anywhere: a menu, a command, a row that may scroll away. It outlasts Back, and so does its text. */
export function showDialog(render: (close: () => void) => ReactNode, onClosed?: () => void) {
  const key = useDialogs.getState().count
  const close = () => {
    useDialogs.setState(({ shown }) => ({ shown: shown.filter((dialog) => dialog.key !== key) }))
    onClosed?.()
  }
  useDialogs.setState(({ shown }) => ({ shown: [...shown, { key, render: () => render(close) }], count: key + 1 }))
}

export function DialogHost() {
  return useDialogs((dialogs) => dialogs.shown).map(({ key, render }) => <Fragment key={key}>{render()}</Fragment>)
}
