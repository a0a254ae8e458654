"""Runs the stages under Airflow. Nothing else in the package imports it."""
