"""From a results table to a report: statistics, tables, figures and the page. Nothing here reads or writes a store."""
