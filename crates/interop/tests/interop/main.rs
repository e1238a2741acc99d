mod files;
mod pipeline_runs;
mod pipeline_surfaces;
mod support;
mod switch;
