export { FailedTurnCards } from '../recovery/cards.tsx'
