import { Switch as Primitive } from 'radix-ui'

export function Switch({
  label,
  on,
  disabled,
  onChange,
}: {
  label: string
  on: boolean
  disabled?: boolean
  onChange: (on: boolean) => void
}) {
  return (
    <Primitive.Root className="switch" aria-label={label} checked={on} disabled={disabled} onCheckedChange={onChange}>
      <Primitive.Thumb />
    </Primitive.Root>
  )
}
