import { Tabs as Primitive } from 'radix-ui'
import type { ReactNode } from 'react'

interface TabsProps<Value extends string> {
  label: string
  value: Value
  onChange: (value: Value) => void
  tabs: { value: Value; label: ReactNode; content: ReactNode }[]
  /** Buttons at the end of the bar. */
  actions?: ReactNode
}

export function Tabs<Value extends string>({ label, value, onChange, tabs, actions }: TabsProps<Value>) {
  return (
    <Primitive.Root className="tabs" value={value} onValueChange={(chosen) => onChange(chosen as Value)}>
      <div className="tabs-bar">
        <Primitive.List className="tabs-list" aria-label={label}>
          {tabs.map((tab) => (
            <Primitive.Trigger key={tab.value} value={tab.value} className="button ghost tab">
              {tab.label}
            </Primitive.Trigger>
          ))}
        </Primitive.List>
        {actions}
      </div>
      {tabs.map((tab) => (
        <Primitive.Content key={tab.value} value={tab.value} className="tab-panel">
          {tab.content}
        </Primitive.Content>
      ))}
    </Primitive.Root>
  )
}
