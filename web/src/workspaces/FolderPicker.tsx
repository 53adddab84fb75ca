import './workspaces.css'
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query'
import { ArrowUp, ChevronRight, Folder } from 'lucide-react'
import { useRef, useState, type ReactNode } from 'react'
import { VList } from 'virtua'
import { api, data, paged } from '../api/client'
import { queryClient } from '../api/queries'
import { onDesktop, pickFolder } from '../platform/desktop'
import { Button, IconButton } from '../ui/Button'
import { DialogActions } from '../ui/Dialog'
import { ExactText } from '../ui/ExactText'
import { Checkbox, TextField } from '../ui/Field'
import { Form } from '../ui/Form'
import { Badge, ErrorNote, Loading } from '../ui/States'
import { t } from './strings'

const listing = (path: string, hidden: boolean) => ({
  queryKey: ['folders', path, hidden],
  queryFn: ({ pageParam: cursor }: { pageParam?: string }) =>
    data(api.GET('/api/v1/folders', { params: { query: { path, hidden, cursor, limit: 1000 } } })),
  ...paged,
})

interface FolderPickerProps {
  /** The folder to show first. The default is the home folder. */
  start?: string
  onPick: (path: string) => void
  /** Further buttons. */
  children?: ReactNode
}

/** Browses the server's folders, or takes a typed path. */
export function FolderPicker({ start = '', onPick, children }: FolderPickerProps) {
  const [path, setPath] = useState(start)
  const [typed, setTyped] = useState<string>()
  const [hidden, setHidden] = useState(false)
  const box = useRef<HTMLDivElement>(null)
  const folders = useInfiniteQuery({ ...listing(path, hidden), placeholderData: keepPreviousData })
  const here = folders.data?.pages[0]
  const items = folders.data?.pages.flatMap((page) => page.items) ?? []
  const shown = typed ?? (folders.isPlaceholderData ? path : (here?.path ?? path))
  const go = (to: string) => {
    setPath(to.trim())
    setTyped(undefined)
  }
  const pick = (chosen: string) => {
    go(chosen)
    // The list shows the failure, since it makes the same query.
    queryClient.fetchInfiniteQuery(listing(chosen.trim(), hidden)).then(
      ({ pages: [first] }) => first && onPick(first.path),
      () => {},
    )
  }
  return (
    <div className="stack">
      <Form className="folder-path row" onSubmit={() => go(shown)}>
        <IconButton
          icon={ArrowUp}
          variant="secondary"
          label={t('up')}
          disabled={!here?.parent}
          onClick={() => go(here?.parent ?? '')}
        />
        <TextField
          label={t('path')}
          hideLabel
          autoFocus
          className="mono"
          value={shown}
          onChange={(event) => setTyped(event.target.value)}
        />
        {onDesktop && (
          <Button onClick={() => void pickFolder(t('folderTitle')).then((chosen) => chosen && pick(chosen))}>
            {t('browse')}
          </Button>
        )}
      </Form>
      <div ref={box} className="folder-list" role="group" aria-label={t('folders')} tabIndex={-1}>
        {folders.isPending && <Loading />}
        <ErrorNote error={folders.error} />
        {here && items.length === 0 && <p className="state muted">{t('noFolders')}</p>}
        {items.length > 0 && (
          <VList key={here?.path} data={items} onScrollEnd={() => folders.hasNextPage && void folders.fetchNextPage()}>
            {(folder) => (
              <button
                key={folder.path}
                type="button"
                className="menu-item"
                onClick={() => {
                  go(folder.path)
                  box.current?.focus()
                }}
              >
                <Folder />
                <span className="grow truncate">
                  <ExactText text={folder.name} />
                </span>
                {folder.repository && <Badge>{t('git')}</Badge>}
                <ChevronRight />
              </button>
            )}
          </VList>
        )}
      </div>
      <Checkbox
        label={t('showHidden')}
        className="muted"
        checked={hidden}
        onChange={(event) => setHidden(event.target.checked)}
      />
      <DialogActions>
        {children}
        <Button variant="primary" onClick={() => pick(shown)}>
          {t('useFolder')}
        </Button>
      </DialogActions>
    </div>
  )
}
