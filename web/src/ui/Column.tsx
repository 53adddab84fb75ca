import type { ReactNode } from 'react'
import { Boundary } from './Boundary'
import { Modal } from './Dialog'
import { closeDrawer, useColumn } from './layout'

/** A side column, or where there is no room for it, a drawer. */
export function Column({ name, label, children }: { name: 'sidebar' | 'panel'; label: string; children: ReactNode }) {
  const { open, drawer } = useColumn(name)
  if (!open) return null
  const content = <Boundary>{children}</Boundary>
  if (drawer)
    return (
      <Modal title={label} className={`column column-${name} drawer`} onClose={closeDrawer}>
        {content}
      </Modal>
    )
  return (
    <aside className={`column column-${name}`} aria-label={label}>
      {content}
    </aside>
  )
}
