import type { ReactNode } from 'react'

/** A form that the page handles itself. Submitting it does not submit a form from which its dialog was opened. */
export function Form({ onSubmit, ...rest }: { className: string; onSubmit: () => void; children: ReactNode }) {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault()
        event.stopPropagation()
        onSubmit()
      }}
    />
  )
}
