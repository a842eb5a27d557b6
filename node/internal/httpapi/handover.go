package httpapi

var handoverRoutes []route
