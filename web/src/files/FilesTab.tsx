import { useMemo, useRef, useState } from 'react'
import { TextField } from '../ui/Field'
import { isComposing } from '../ui/keys'
import { addToContext, type AddToContext } from './context'
import { ListWithDetail } from './Detail'
import { FileTree } from './FileTree'
import { changePanel, usePanelState } from './panelState'
import { Preview } from './Preview'
import { t } from './strings'
import { useTreeRows } from './useTreeRows'

export function FilesTab({ workspace, conversation }: { workspace: string; conversation?: string }) {
  const { file, link } = usePanelState(workspace)
  const [query, setQuery] = useState('')
  const frame = useRef<HTMLDivElement>(null)
  const sought = query.trim()
  const rows = useTreeRows(workspace, sought)
  const show = (path?: string) => changePanel(workspace, () => ({ file: path, link: undefined }))
  const back = () => {
    show()
    // After the tree has had its turn to take the focus.
    if (link) setTimeout(() => link.element.focus({ preventScroll: true }))
  }
  const place = useMemo(() => (conversation ? { conversation } : { workspace }), [conversation, workspace])
  const add: AddToContext = (attachment) => addToContext(conversation, { ...attachment, workspace })
  return (
    <ListWithDetail
      detail={
        file && (
          <Preview
            key={`${link?.click} ${file}`}
            place={place}
            path={file}
            lines={link?.lines}
            onAdd={add}
            onBack={back}
          />
        )
      }
    >
      <div className="files-find">
        <TextField
          hideLabel
          type="search"
          label={t('find')}
          placeholder={t('find')}
          maxLength={200}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={(event) => {
            if (isComposing(event) || !['ArrowDown', 'Enter'].includes(event.key)) return
            event.preventDefault()
            frame.current?.querySelector<HTMLElement>('[role=tree]')?.focus()
            if (event.key === 'Enter' && sought && rows[0]?.kind === 'entry') show(rows[0].entry.path)
          }}
        />
      </div>
      <div ref={frame} className="panel-fill">
        <FileTree key={sought} workspace={workspace} rows={rows} found={sought !== ''} onOpen={show} onAdd={add} />
      </div>
    </ListWithDetail>
  )
}
