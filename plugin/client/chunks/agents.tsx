export { Fleet } from '../fleet/fleet.tsx'
export { AgentTree, TreeButton } from '../tree/tree.tsx'
