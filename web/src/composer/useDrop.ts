import { useEffect, useState } from 'react'
import { attachFiles } from './attach'

/** Attaches files dropped anywhere on the page, which the browser would otherwise open. Says whether some are being dragged. */
export function useDrop(conversation: string | undefined) {
  const [dragging, setDragging] = useState(false)
  useEffect(() => {
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) return
      event.preventDefault()
      setDragging(event.type === 'dragover' || (event.type === 'dragleave' && event.relatedTarget !== null))
      if (event.type === 'drop') void attachFiles(conversation, [...event.dataTransfer.files])
    }
    const listening = new AbortController()
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(type, onDrag, { signal: listening.signal })
    return () => listening.abort()
  }, [conversation])
  return dragging
}
