"""Tables as people save them: CSV and its relatives, and Excel workbooks."""
