import './links.css'
import { use, type ReactNode } from 'react'
import { AnswersOf, useNamedFile } from './named'
import { openFile } from './panelState'
import type { Reference } from './references'

/** Opens a file in the side panel. Unless that file exists, it is only its children. */
export function FileLink({ to, children }: { to: Reference; children: ReactNode }) {
  const { workspace } = use(AnswersOf)
  const file = useNamedFile(to.name)
  if (!file || !workspace) return children
  // The file has no address, and a button would not wrap with the text around it.
  return (
    <span
      className="file-link"
      role="link"
      tabIndex={0}
      title={file.path}
      onClick={({ currentTarget }) => openFile(workspace, file.path, currentTarget, to.lines)}
      onKeyDown={(event) => {
        if (event.key !== 'Enter') return
        event.preventDefault()
        event.currentTarget.click()
      }}
    >
      {children}
    </span>
  )
}
