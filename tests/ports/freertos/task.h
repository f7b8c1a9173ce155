void vTaskSuspendAll(void);
long xTaskResumeAll(void);
