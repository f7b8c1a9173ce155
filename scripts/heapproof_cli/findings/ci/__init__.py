"""Results in the formats that CI systems read: JUnit XML and SARIF."""
