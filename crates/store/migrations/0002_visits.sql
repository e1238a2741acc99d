-- How far a step's conversation has come is now in `work.state`, which only its kind of step reads.
UPDATE visits SET body = json_remove(
    json_set(body, '$.work.state', json_object(
        'due', iif(body ->> '$.work.logged', 'continue', 'question'),
        'rejected', json(coalesce(body -> '$.work.rejected', '[]')),
        'fresh', json(coalesce(body -> '$.work.fresh', 'false'))
    )),
    '$.work.logged', '$.work.rejected', '$.work.fresh'
)
WHERE CASE WHEN json_valid(body) THEN
    body -> '$.work' NOT NULL AND body ->> '$.kind' IN ('prompt', 'command', 'agent', 'branch', 'loop')
END;

-- The plans that a run had before it was edited. A visit names the revision that it began under.
CREATE TABLE earlier_plans (
    run INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    plan TEXT NOT NULL,
    PRIMARY KEY (run, revision)
) STRICT, WITHOUT ROWID;
CREATE INDEX earlier_plan_runs ON earlier_plans (plan);

CREATE TRIGGER plan_revised AFTER UPDATE OF plan ON run_data WHEN old.plan != new.plan BEGIN
    INSERT INTO earlier_plans
    SELECT seq, (body ->> '$.revision') - 1 AS earlier, old.plan FROM runs
    WHERE seq = new.run AND json_valid(body) AND earlier NOT NULL
        AND NOT EXISTS (SELECT 1 FROM earlier_plans WHERE run = seq AND earlier_plans.revision = earlier);
END;

CREATE TRIGGER earlier_plan_kept BEFORE DELETE ON plans
WHEN EXISTS (SELECT 1 FROM earlier_plans WHERE plan = old.hash) BEGIN
    SELECT raise(IGNORE);
END;

CREATE TRIGGER earlier_plans_released AFTER DELETE ON run_data BEGIN
    DELETE FROM earlier_plans WHERE run = old.run;
END;

CREATE TRIGGER earlier_plan_deleted AFTER DELETE ON earlier_plans BEGIN
    DELETE FROM plans WHERE hash = old.plan AND NOT EXISTS (SELECT 1 FROM run_data WHERE plan = old.plan);
END;
