import './goals.css'
import { Route, Switch } from 'wouter'
import { GoalList } from './GoalList'
import { GoalPage } from './GoalPage'
import { NewGoal } from './NewGoal'

/** All that is under routes.goals. */
export function GoalsPage() {
  return (
    <Switch>
      <Route path="/goals/new">
        <NewGoal />
      </Route>
      <Route path="/goals/:id/:tab?">
        {({ id, tab }) => <GoalPage key={id} id={id} changes={tab === 'changes'} />}
      </Route>
      <Route>
        <GoalList />
      </Route>
    </Switch>
  )
}
