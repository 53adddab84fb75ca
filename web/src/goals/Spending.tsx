import { useQuery } from '@tanstack/react-query'
import { RadioGroup } from 'radix-ui'
import { useState } from 'react'
import { formatDuration } from '../i18n/format'
import { Meter, Subsection } from '../ui/Frame'
import { ErrorNote } from '../ui/States'
import { formatAmount, units, type Unit } from './budget'
import { plot } from './chart'
import { spendingQuery, type Goal } from './queries'
import { t } from './strings'

export function spentOf(unit: Unit, { spent, budget }: Goal) {
  const limit = budget[unit]
  const amount = formatAmount(unit, spent[unit])
  return limit ? t('spentOf', { spent: amount, limit: formatAmount(unit, limit) }) : amount
}

/** What is spent of each budget. The chart shows the one that is chosen, at first the nearest to its end. */
export function Spending({ goal }: { goal: Goal }) {
  const { budget, spent } = goal
  const [chosen, setChosen] = useState<Unit>()
  const share = (unit: Unit) => (budget[unit] ? spent[unit] / budget[unit] : -1)
  const shown = units.filter((unit) => budget[unit] || (unit === 'cost' ? spent.cost > 0 : unit !== 'steps'))
  const unit = chosen ?? shown.toSorted((a, b) => share(b) - share(a))[0] ?? 'tokens'
  return (
    <Subsection title={t('spending')}>
      <Chart goal={goal} unit={unit} />
      <RadioGroup.Root
        className="spent"
        aria-label={t('charted')}
        value={unit}
        onValueChange={(value) => setChosen(value as Unit)}
      >
        {shown.map((each) => (
          <RadioGroup.Item key={each} value={each}>
            <span className="muted">{t(`unit_${each}`)}</span> <span>{spentOf(each, goal)}</span>
            {!!budget[each] && <Meter spent={spent[each]} limit={budget[each]} />}
          </RadioGroup.Item>
        ))}
      </RadioGroup.Root>
    </Subsection>
  )
}

function Chart({ goal, unit }: { goal: Goal; unit: Unit }) {
  const { data, error } = useQuery(spendingQuery(goal.id))
  if (!data?.samples.length) return error ? <ErrorNote error={error} /> : <div className="chart" />
  const { top, span, spent, area, budget } = plot(data.samples, unit)
  return (
    <figure
      className="chart muted"
      role="img"
      aria-label={t('chartOf', { unit: t(`unit_${unit}`), spent: spentOf(unit, goal) })}
    >
      <div className="row">
        <span className="grow">{formatAmount(unit, top)}</span>
        <span className="chart-key">{t('spent')}</span>
        {budget && <span className="chart-key dashed">{t('budget')}</span>}
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        <path className="chart-area" d={area} />
        {budget && <path className="chart-budget" d={budget} />}
        <path className="chart-spent" d={spent} />
      </svg>
      <div className="row">
        <span className="grow">{t('chartStart')}</span>
        {unit === 'seconds'
          ? t('later', { time: formatDuration(span) })
          : t('atWork', { time: formatDuration(span * 1000) })}
      </div>
    </figure>
  )
}
